#include "connectors/cdc/row_shape.h"

#include "base/suggest.h"
#include "base/values/encoding.h"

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
        return fail_missing(table, field->name, err);
    out->column = &table->columns.items[out->position];
    TRY(mysql_value_check(out->column, field->type, err));
    return out->column->kind != MYSQL_KIND_TEXT ||
           charset_find(&config->mysql, out->column->charset, &out->charset, err) ||
           WITH_CONTEXT(err, "column \"%.*s\"", STR_ARG(field->name));
}

bool row_shape_bind(Arena *arena, const Node *source, const TableSchema *table, RowShape *out,
                    Error *err) {
    const CdcConfig *config = source->config;
    *out = (RowShape){0};
    for (size_t i = 0; i < source->projection.count; i++) {
        if (source->projection.items[i] >= config->physical_columns)
            break;
        ShapeColumn column;
        if (!bind_column(config, table, &source->schema.items[i], &column, err))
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
    MysqlValue converted;
    if (value && column->charset) {
        converted.bytes = charset_to_utf8(column->charset, value->bytes, &scratch->text);
        value = &converted;
    }
    return mysql_value_store(&config->reading, column->column, value, vector, row, err);
}

static bool find_metadata(const Node *source, MetadataKey key, size_t *position) {
    const CdcConfig *config = source->config;
    return column_list_find(&source->projection, config->physical_columns + key, position);
}

bool source_uses_metadata(const Node *source, MetadataKey key) {
    return find_metadata(source, key, NULL);
}

static void fill_text(const Node *source, Batch *batch, size_t start, MetadataKey key, Str text) {
    size_t position;
    if (!find_metadata(source, key, &position))
        return;
    Vector *vector = &batch->columns[position];
    Str copy = str_copy(batch->arena, (Str){text.data, utf8_valid_prefix(text)});
    for (size_t row = start; row < batch->rows; row++) {
        VALUES(vector, Str)[row] = copy;
        if (!text.data)
            vector_set_null(vector, row);
    }
}

void metadata_fill(const Node *source, Batch *batch, size_t start, const RowMetadata *metadata) {
    fill_text(source, batch, start, METADATA_DATABASE, metadata->table.database);
    fill_text(source, batch, start, METADATA_TABLE, metadata->table.name);
    fill_text(source, batch, start, METADATA_QUERY, metadata->query);
    size_t position;
    if (find_metadata(source, METADATA_TIME, &position))
        for (size_t row = start; row < batch->rows; row++)
            vector_set_timestamp(&batch->columns[position], row, (Timestamp){metadata->time_s, 0});
}

void metadata_fill_kinds(const Node *source, Batch *batch) {
    for (MetadataKey key = METADATA_ROW_KIND; key <= METADATA_OP_TYPE; key++) {
        size_t position;
        if (!find_metadata(source, key, &position))
            continue;
        Str *symbols = batch->columns[position].values;
        for (size_t row = 0; row < batch->rows; row++)
            symbols[row] = str_from(row_kind_symbol(batch_kind(batch, row)));
    }
}
