// row_shape.h: how the columns that a job uses are filled from one table's. The snapshot and the
// log both come this way, with text still in its own character set, so they give the same values.
#pragma once

#include "connectors/cdc/charset.h"
#include "connectors/cdc/table_schema.h"

typedef struct {
    const MysqlColumn *column;
    size_t position;        // Among the table's columns.
    const Charset *charset; // NULL if its bytes need no conversion.
} ShapeColumn;

// One for each physical column of the source's output, whose metadata columns come after them.
typedef ARRAY(ShapeColumn) RowShape;

MUST_USE bool row_shape_bind(Arena *arena, const Node *source, const TableSchema *table,
                             RowShape *out, Error *err);

// Space to work in, for each column, and for one thread. All zero at first.
typedef struct {
    Buffer text;
    Buffer bytes;
} ColumnScratch;

void column_scratch_free(ColumnScratch *scratch, size_t count);

// A NULL pointer is a NULL.
MUST_USE bool row_shape_store(const CdcConfig *config, const ShapeColumn *column,
                              const MysqlValue *value, ColumnScratch *scratch, Vector *vector,
                              size_t row, Error *err);

typedef struct {
    TableName table;
    int64_t time_s; // 0 in the snapshot.
    Str query;      // With no data, it is NULL.
} RowMetadata;

bool source_uses_metadata(const Node *source, MetadataKey key);
// For the batch's rows from `start` on: all the metadata but the row's kind.
void metadata_fill(const Node *source, Batch *batch, size_t start, const RowMetadata *metadata);
void metadata_fill_kinds(const Node *source, Batch *batch);
