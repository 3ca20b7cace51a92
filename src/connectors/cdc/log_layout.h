// log_layout.h: how to decode a table's row events: a table map, matched with a definition and with
// what the job uses. It is immutable, and lives in an arena of its own.
#pragma once

#include "connectors/cdc/event.h"
#include "connectors/cdc/log_value.h"
#include "connectors/cdc/range_key.h"
#include "connectors/cdc/row_shape.h"

#define NO_TABLE SIZE_MAX

typedef struct {
    Arena *arena;
    const TableSchema *table;
    Str types; // These two are the table map's.
    Str metadata;
    const LogColumn *stored; // One for each type.
    RowShape shape;
    size_t snapshot_table; // Its position among the snapshot's tables, or NO_TABLE.
    ColumnList key;        // The columns of its RangeKey there.
} LogLayout;

// With `lenient`, the log may have more columns at the end, as servers add hidden numbers there.
MUST_USE bool log_layout_new(const Node *source, const TableSchema *table, const TableMapEvent *map,
                             const RangeKeys *snapshot, bool lenient, LogLayout **out, Error *err);
void log_layout_free(LogLayout **layout);
bool log_layout_serves(const LogLayout *layout, const TableMapEvent *map);
