// rows.h: gathers a query's rows into batches. A driver starts a row, stores its values, and ends
// it; whoever asked then calls db_rows_flush for the last batch, or takes `batch`.
#pragma once

#include "connectors/db/driver.h"

size_t db_rows_start(DbRows *rows); // Returns the row of `batch` to fill.
// Stores a value that came as text; NULL has no `data`.
MUST_USE bool db_rows_store(DbRows *rows, size_t column, Str text, Error *err);
MUST_USE bool db_rows_end(DbRows *rows, Error *err);

MUST_USE bool db_rows_flush(DbRows *rows, Error *err);
void db_rows_free(DbRows *rows);

// The batch without the values that the query computed for its own use. The caller frees it.
Batch *db_batch_first_columns(const Batch *batch, size_t count);

// Runs a query with a small result, and leaves that in the arena, all as text.
MUST_USE bool db_query_text(const DbDriver *driver, DbSession *session, Arena *arena,
                            const char *sql, size_t columns, const Batch **out, Error *err);

// Empty for a NULL.
static inline Str db_text_at(const Batch *result, size_t row, size_t column) {
    const Vector *vector = &result->columns[column];
    return vector_is_null(vector, row) ? (Str){0} : VALUES(vector, Str)[row];
}

static inline bool db_flag_at(const Batch *result, size_t row, size_t column) {
    Str text = db_text_at(result, row, column);
    return str_is(text, "1") || str_is(text, "t");
}
