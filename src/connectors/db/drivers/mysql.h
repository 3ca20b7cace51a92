// mysql.h: the driver for MySQL, MariaDB and AnalyticDB for MySQL.
#pragma once

#include "connectors/db/driver.h"
#include "connectors/mysql_client/value.h"

typedef struct {
    DbServer base;
    MysqlConfig config;
    const MysqlReading *reading; // Unless NULL, values are read as a CDC source with this would.
} MysqlServer;

extern const DbDriver db_mysql_driver;
extern const char mysql_account_query[]; // Gives the session's account, as GRANT spells it.

bool mysql_session_lacks_database(const DbSession *session); // Whether the last failure said so.
