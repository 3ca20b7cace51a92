// tls.h: makes either client library keep to a connection's sslMode.
#pragma once

#include <mysql.h>

#include "connectors/mysql_client/config.h"

void mysql_tls_start(void); // Once, after the library has been initialised.

// These two enclose mysql_real_connect, on its thread.
void mysql_tls_before_login(MYSQL *mysql, const MysqlConfig *config);
void mysql_tls_after_login(void);
