// browse.h: what a live catalog reads from a database. Each call connects, asks and disconnects,
// and leaves its result in the arena.
#pragma once

#include "connectors/db/driver.h"

// MySQL's databases, or the schemas of a PostgreSQL database, without the system's own. SQLite has
// one, "main". Both lists are sorted.
MUST_USE bool db_list_namespaces(const DbServer *server, Arena *arena, StrList *out, Error *err);
// With its views. Empty if there is no such namespace.
MUST_USE bool db_list_tables(const DbServer *server, Arena *arena, Str namespace, StrList *out,
                             Error *err);

typedef struct {
    bool exists;
    Schema schema;  // A MySQL TIMESTAMP is TIMESTAMP_LTZ, and a type that SQL lacks is STRING.
    ColumnList key; // The primary key, if it has one that is made of plain columns.
} DbTableShape;

MUST_USE bool db_read_shape(const DbServer *server, Arena *arena, Str namespace, Str name,
                            bool tinyint1_is_number, DbTableShape *out, Error *err);
