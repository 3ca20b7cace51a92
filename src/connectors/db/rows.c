#include "connectors/db/rows.h"

#include "connectors/db/value.h"

enum { FIRST_CAPACITY = 16, MAX_BATCH_BYTES = 4 << 20 };

size_t db_rows_start(DbRows *rows) {
    if (!rows->batch)
        rows->batch = batch_new(&rows->binding.schema, rows->visit ? BATCH_ROWS : FIRST_CAPACITY);
    if (rows->batch->rows == rows->batch->capacity)
        batch_reserve(rows->batch, rows->batch->capacity * 2);
    return rows->batch->rows;
}

bool db_rows_store(DbRows *rows, size_t column, Str text, Error *err) {
    Vector *vector = &rows->batch->columns[column];
    const DbColumn *source = rows->binding.columns.items[column];
    rows->bytes += text.len;
    if (db_value_parse(vector, rows->batch->rows, text, source ? source->kind : DB_ANY,
                       rows->binding.zone, err))
        return true;
    return WITH_CONTEXT(err, "column \"%.*s\"", STR_ARG(rows->binding.schema.items[column].name));
}

bool db_rows_end(DbRows *rows, Error *err) {
    rows->batch->rows++;
    if (rows->visit && (rows->batch->rows >= BATCH_ROWS || rows->bytes >= MAX_BATCH_BYTES))
        return db_rows_flush(rows, err);
    return true;
}

bool db_rows_flush(DbRows *rows, Error *err) {
    CLEANUP(batch_free) Batch *full = rows->batch;
    rows->batch = NULL;
    rows->bytes = 0;
    return !full || rows->visit(rows->context, full, err);
}

void db_rows_free(DbRows *rows) {
    batch_free(&rows->batch);
}

Batch *db_batch_first_columns(const Batch *batch, size_t count) {
    Batch *shown = batch_derive(batch, count);
    for (size_t i = 0; i < count; i++)
        shown->columns[i] = batch->columns[i];
    return shown;
}

bool db_query_text(const DbDriver *driver, DbSession *session, Arena *arena, const char *sql,
                   size_t columns, const Batch **out, Error *err) {
    CLEANUP(db_rows_free) DbRows rows = {0};
    for (size_t i = 0; i < columns; i++) {
        ARRAY_PUSH(arena, &rows.binding.schema, (Field){STR("text"), type_of(TYPE_VARCHAR)});
        ARRAY_PUSH(arena, &rows.binding.columns, NULL);
    }
    rows.batch = batch_new(&rows.binding.schema, FIRST_CAPACITY);
    TRY(driver->query(session, sql, &rows, err));
    arena_keep(arena, rows.batch->arena);
    *out = rows.batch;
    return true;
}
