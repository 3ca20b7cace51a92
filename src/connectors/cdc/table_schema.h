// table_schema.h: one version of a table's definition. It is immutable, and lives in an arena of
// its own, which whoever uses it retains.
#pragma once

#include "connectors/cdc/session.h"

typedef struct {
    Str database;
    Str name;
} TableName;

typedef ARRAY(TableName) TableNames;

#define TABLE_FORMAT "table \"%.*s.%.*s\""
#define TABLE_ARG(table) STR_ARG((table).database), STR_ARG((table).name)

typedef struct {
    Arena *arena;
    TableName name;
    Str charset; // For columns that are added without one.
    MysqlColumns columns;
} TableSchema;

bool table_name_equal(TableName a, TableName b);
TableName table_name_copy(Arena *arena, TableName name);
void table_name_encode(Buffer *out, TableName name);
MUST_USE bool table_name_decode(ByteReader *reader, TableName *name, Error *err);
// Whether the source reads that table, and whether it is the shadow of one that it reads.
bool table_is_captured(const CdcConfig *config, TableName name);
bool table_is_shadow(const CdcConfig *config, TableName name);

TableSchema *table_schema_new(TableName name, Str charset, const MysqlColumns *columns); // Copies.
void table_schema_free(TableSchema **schema);
void table_schema_encode(Buffer *out, const TableSchema *schema);
MUST_USE bool table_schema_decode(ByteReader *reader, TableSchema **out, Error *err);

Str charset_of_collation(Str collation);

// Those that are captured, and their shadows, in order.
MUST_USE bool tables_list(CdcSession *session, Arena *arena, TableNames *out, Error *err);
// The server's definition, or NULL if the table is gone. Unless `since` is NULL, it gets a mark at
// which that definition is exactly right.
MUST_USE bool table_describe(CdcSession *session, TableName name, TableSchema **out, LogMark *since,
                             Error *err);
