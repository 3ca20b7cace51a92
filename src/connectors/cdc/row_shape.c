#include "connectors/cdc/row_shape.h"

#include "base/suggest.h"
#include "runtime/dead_letter.h"

static bool fail_missing(const TableSchema *table, Str name, Error *err) {
    error_set(err, (Span){0}, "there is no column \"%.*s\"", STR_ARG(name));
    Suggestion suggestion = {.given = name};
    for (size_t i = 0; i < table->columns.count; i++)
        suggestion_offer(&suggestion, table->columns.items[i].name);
    if (!suggestion_hint(&suggestion, err))
        error_hint(err, "If it was dropped or renamed, take it out of the job's query.");
    return false;
}

static bool bind_column(const CdcConfig *config, const TableSchema *table, const Field *field,
                        ShapeColumn *out, Error *err) {
    *out = (ShapeColumn){0};
    if (!mysql_columns_find(&table->columns, field->name, &out->position))
        return (config->pipeline && !config->pipeline->reports_changes && !field->type.not_null) ||
               fail_missing(table, field->name, err);
    out->column = &table->columns.items[out->position];
    TRY(mysql_value_check(out->column, field->type, err));
    return out->column->kind != MYSQL_KIND_TEXT ||
           charset_find(&config->mysql, out->column->charset, &out->charset, err) ||
           WITH_CONTEXT(err, "column \"%.*s\"", STR_ARG(field->name));
}

bool row_shape_bind(Arena *arena, const Outlet *outlet, const TableSchema *table, RowShape *out,
                    Error *err) {
    *out = (RowShape){0};
    for (size_t i = 0; i < outlet->table_columns; i++) {
        ShapeColumn column;
        if (!bind_column(outlet->config, table, &outlet->schema.items[i], &column, err))
            return WITH_CONTEXT(err, TABLE_FORMAT, TABLE_ARG(table->name));
        ARRAY_PUSH(arena, out, column);
    }
    return true;
}

void column_scratch_free(ColumnScratch *scratch, size_t count) {
    for (size_t i = 0; i < count; i++) {
        buffer_free(&scratch[i].text);
        buffer_free(&scratch[i].bytes);
    }
}

bool row_shape_store(const CdcConfig *config, const ShapeColumn *column, const MysqlValue *value,
                     ColumnScratch *scratch, Vector *vector, size_t row, Error *err) {
    if (!column->column) {
        vector_set_null(vector, row);
        return true;
    }
    MysqlValue converted;
    if (value && column->charset) {
        converted.bytes = charset_to_utf8(column->charset, value->bytes, &scratch->text);
        value = &converted;
    }
    return mysql_value_store(&config->reading, column->column, value, vector, row, err);
}

bool row_shape_store_text(const CdcConfig *config, const ShapeColumn *column, Str text,
                          ColumnScratch *scratch, Vector *vector, size_t row, Error *err) {
    if (column->column && !column->charset)
        return mysql_text_store(&config->reading, column->column, text, vector, row, err);
    return row_shape_store(config, column, text.data ? &(MysqlValue){.bytes = text} : NULL, scratch,
                           vector, row, err);
}

void batch_discard_rows(Batch *batch, size_t start) {
    for (size_t i = 0; i < batch->column_count; i++)
        for (size_t row = start; row < batch->rows; row++)
            vector_set_valid(&batch->columns[i], row);
    batch->rows = start;
}

bool row_shape_set_aside(const UnfitRow *row, Error *err) {
    TRY(dead_letters_are_kept(row->outlet->source));
    CLEANUP(arena_free) Arena *arena = arena_new();
    Schema texts = {0};
    for (size_t i = 0; i < row->shape->count; i++) {
        const MysqlColumn *column = row->shape->items[i].column;
        TypeId type = column && column->kind == MYSQL_KIND_BINARY ? TYPE_VARBINARY : TYPE_VARCHAR;
        ARRAY_PUSH(arena, &texts, (Field){row->outlet->schema.items[i].name, type_of(type)});
    }
    CLEANUP(batch_free) Batch *batch = batch_new(&texts, 1);
    batch->table = row->outlet->version;
    batch_add_row(batch, row->kind);
    ColumnScratch scratch = {0};
    for (size_t i = 0; i < row->shape->count; i++) {
        MysqlValue value;
        Error unreadable;
        if (!row->shape->items[i].column || !row->read(row->context, i, &value) ||
            !row_shape_store(row->outlet->config, &row->shape->items[i], &value, &scratch,
                             &batch->columns[i], 0, &unreadable))
            vector_set_null(&batch->columns[i], 0);
    }
    column_scratch_free(&scratch, 1);
    return dead_letter_row(row->outlet->source, &texts, batch, 0, err);
}
