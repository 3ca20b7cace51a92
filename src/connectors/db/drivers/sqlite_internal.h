// sqlite_internal.h: what the files of the SQLite driver share.
#pragma once

#include <sqlite3.h>
#include <stdatomic.h>

#include "connectors/db/drivers/sqlite.h"

typedef struct {
    const SqliteServer *server;
    sqlite3 *db;
    atomic_bool interrupted;
    bool blames_row;
    Buffer scratch;
} SqliteSession;

// Text, under a name that tells an instant from a wall clock's time.
#define SQLITE_INSTANT_TYPE "UTC_TEXT"

// sqlite_catalog.c
MUST_USE bool sqlite_describe(DbSession *self, Arena *arena, Str namespace, Str name, DbTable *out,
                              Error *err);
extern const char sqlite_tables_query[];

// sqlite_conversion.c
// The altered column's stored value in its new type. It holds until the next call.
void sqlite_append_conversion(SqliteSession *session, Buffer *sql, const DbAlteration *step);

// sqlite_definitions.c
void sqlite_append_type(Buffer *sql, Type type, bool in_key);
MUST_USE bool sqlite_create_table(DbSession *self, const DbDeclaration *declared, Error *err);
MUST_USE bool sqlite_alter_table(DbSession *self, const DbAlteration *step, Error *err);
