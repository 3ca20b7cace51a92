// table_names.h: sees to it that no two targets of a pipeline are one table in the database, as
// a_b.c and a.b_c would be in SQLite, or t and public.t in PostgreSQL. All zero has seen none.
#pragma once

#include "base/hash_map.h"
#include "connectors/db/sink.h"

typedef struct {
    HashMap *owners; // From a name in the database to the target's.
} DbTableNames;

void db_table_names_free(DbTableNames *names);
MUST_USE bool db_table_names_claim(DbTableNames *names, const DbSinkConfig *config,
                                   const TableVersion *table, Error *err);
// For one that has been claimed.
void db_table_names_release(DbTableNames *names, const DbSinkConfig *config,
                            const TableVersion *table);
