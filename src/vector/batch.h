// batch.h: rows of one schema, a vector per column. A batch lives in its own arena, and is
// immutable once emitted. Whatever holds rows for long copies them (packed_row.h), because a batch
// also pins the buffers that its text points into.
#pragma once

#include "vector/table_version.h"
#include "vector/vector.h"

enum { BATCH_ROWS = 2048 }; // What producers aim at. Consumers take any size.

// Stored in checkpoints. An UPDATE_BEFORE is followed by its UPDATE_AFTER in the same batch.
typedef enum { ROW_INSERT, ROW_UPDATE_BEFORE, ROW_UPDATE_AFTER, ROW_DELETE } RowKind;

typedef struct {
    Arena *arena;
    size_t rows;
    size_t capacity;
    size_t column_count;
    Vector *columns;
    uint8_t *kinds; // A RowKind for each row. Absent while all are inserts.
    // After a crash, replay from the last durable checkpoint is sure to bring these rows again:
    // they come from a file or a log, through no state. Only then may a sink write them at once.
    bool repeatable;
    const TableVersion *table; // Only on an edge that carries many. The arena keeps it alive.
} Batch;

// With no rows yet: the producer fills the vectors and counts `rows` up.
Batch *batch_new(const Schema *schema, size_t capacity);
void batch_reserve(Batch *batch, size_t capacity);
size_t batch_add_row(Batch *batch, RowKind kind); // Makes room if need be, and returns the row.
// Is like `input` in all but its columns, which the caller sets, and keeps it alive.
Batch *batch_derive(const Batch *input, size_t column_count);
Batch *batch_derive_rows(const Batch *input, size_t column_count, Selection selection);
// The selected rows, sharing their text with `input`.
Batch *batch_select(const Batch *input, Selection selection);

// For a batch made of those rows of a retracting input: an update that lost its other half becomes
// a delete or an insert.
void batch_mend_updates(Batch *batch, const Batch *input, Selection selection);

Batch *batch_retain(const Batch *batch);
void batch_free(Batch **batch);        // Drops a reference.
size_t batch_size(const Batch *batch); // The bytes that it pins.

static inline Selection batch_all_rows(const Batch *batch) {
    return (Selection){.count = batch->rows};
}

static inline RowKind batch_kind(const Batch *batch, size_t row) {
    return batch->kinds ? (RowKind)batch->kinds[row] : ROW_INSERT;
}

void batch_set_kind(Batch *batch, size_t row, RowKind kind);

static inline bool row_kind_retracts(RowKind kind) {
    return kind == ROW_UPDATE_BEFORE || kind == ROW_DELETE;
}

const char *row_kind_symbol(RowKind kind); // +I, -U, +U or -D.
