// mysql.h: the driver for MySQL, MariaDB and AnalyticDB for MySQL.
#pragma once

#include "connectors/db/driver.h"
#include "connectors/mysql_client/config.h"

typedef struct {
    DbServer base;
    MysqlConfig config;
} MysqlServer;

extern const DbDriver db_mysql_driver;
