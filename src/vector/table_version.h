// table_version.h: the edge of a pipeline carries many tables. Each batch names the version of the
// table that its rows have, and changes of schema travel in line between the batches.
#pragma once

#include "base/byte_reader.h"
#include "base/option.h"
#include "vector/type.h"

// A table's name and shape at one time. It is immutable once emitted, and lives in its own arena.
// Whoever retains one may tell it from all others by its address.
typedef struct TableVersion {
    Arena *arena;
    Str namespace; // A MySQL database or a PostgreSQL schema. Empty if a route names none.
    Str name;
    Schema schema;
    ColumnList key; // Its columns are NOT NULL. May be empty.

    // These matter only when a table or a column is created.
    ColumnList partition_keys;
    Settings options;
    Str comment;
    StrList column_comments; // One for each column, or none at all.
} TableVersion;

// A deep copy in a new arena, which the caller may change until it is emitted. `draft` needs no
// arena of its own, so this is also how a version is made. All of its text ends with a NUL.
TableVersion *table_version_copy(const TableVersion *draft);
TableVersion *table_version_retain(const TableVersion *table);
void table_version_free(TableVersion **table); // Drops a reference.

Str table_version_name(Arena *arena, const TableVersion *table); // namespace.name
Str table_version_column_comment(const TableVersion *table, size_t column);

// For checkpoints and logs, whose own format version covers these bytes.
void table_version_pack(Buffer *out, const TableVersion *table);
MUST_USE bool table_version_unpack(ByteReader *reader, TableVersion **out, Error *err);

// Stored in checkpoints.
typedef enum {
    SCHEMA_CREATE_TABLE, // Has no `before`.
    SCHEMA_DROP_TABLE,   // Has no `after`.
    SCHEMA_TRUNCATE_TABLE,
    SCHEMA_ALTER_TABLE, // Only from a source: all that one statement did. See `origins`.

    // Only to a sink: one step each.
    SCHEMA_ADD_COLUMN, // It is nullable, and last in `after`.
    SCHEMA_DROP_COLUMN,
    SCHEMA_RENAME_COLUMN,
    SCHEMA_ALTER_COLUMN, // Its type, or whether it may be NULL, or both.
    SCHEMA_CHANGE_KEY,
} SchemaChangeKind;

#define NEW_COLUMN SIZE_MAX

typedef struct SchemaChange {
    SchemaChangeKind kind;
    const TableVersion *before;
    const TableVersion *after;
    size_t column; // Of a step: its position in `after`, and in `before`, where they have it.
    // Of SCHEMA_ALTER_TABLE: for each column of `after`, its position in `before`, or NEW_COLUMN.
    const size_t *origins;
} SchemaChange;

static inline const TableVersion *schema_change_table(const SchemaChange *change) {
    return change->after ? change->after : change->before;
}

// For messages, without the table's name: `rename column "a" to "b"`.
Str schema_change_describe(Arena *arena, const SchemaChange *change);

// Any kind but SCHEMA_ALTER_TABLE. `arena` keeps the versions alive.
void schema_change_pack(Buffer *out, const SchemaChange *change);
MUST_USE bool schema_change_unpack(ByteReader *reader, Arena *arena, SchemaChange *out, Error *err);
