// sqlite.h: the driver for SQLite files. A file that it writes is put in WAL mode, so that a job,
// or anyone else, can read it meanwhile.
#pragma once

#include "connectors/db/driver.h"

typedef struct {
    DbServer base;
    Str path; // NUL-terminated. May be one of SQLite's `file:` URIs.
    int64_t lock_timeout_ms;
} SqliteServer;

extern const DbDriver db_sqlite_driver;
