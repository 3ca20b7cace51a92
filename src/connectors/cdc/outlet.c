#include "connectors/cdc/outlet.h"

#include "base/values/encoding.h"
#include "connectors/mysql_client/column_type.h"

static Outlet *outlet_new(Operator *source) {
    Arena *arena = arena_new();
    Outlet *outlet = ARENA_NEW(arena, Outlet);
    *outlet = (Outlet){arena, source, source->node->config};
    for (size_t key = 0; key < COUNT_OF(outlet->metadata); key++)
        outlet->metadata[key] = NO_COLUMN;
    return outlet;
}

Outlet *outlet_of_declaration(Operator *source) {
    Outlet *outlet = outlet_new(source);
    const ColumnList *projection = &source->node->projection;
    size_t declared = outlet->config->physical_columns;
    outlet->schema = source->node->schema;
    for (size_t i = 0; i < projection->count; i++) {
        if (projection->items[i] < declared)
            outlet->table_columns++;
        else
            outlet->metadata[projection->items[i] - declared] = i;
    }
    return outlet;
}

Outlet *outlet_of_version(Operator *source, const TableVersion *version) {
    Outlet *outlet = outlet_new(source);
    arena_keep(outlet->arena, version->arena);
    outlet->version = version;
    outlet->schema = version->schema;
    outlet->table_columns = version->schema.count;
    if (outlet->config->pipeline->adds_time) {
        outlet->schema.capacity = outlet->schema.count; // So that it is copied before it grows.
        outlet->metadata[METADATA_TIME] = outlet->schema.count;
        ARRAY_PUSH(outlet->arena, &outlet->schema, PIPELINE_TIME_FIELD);
    }
    return outlet;
}

Outlet *outlet_of_definition(Operator *source, const TableSchema *table) {
    const CdcPipeline *pipeline = ((const CdcConfig *)source->node->config)->pipeline;
    CLEANUP(arena_free) Arena *arena = arena_new();
    TableVersion draft = {.namespace = table->name.database, .name = table->name.name};
    for (size_t i = 0, position; i < table->key.count; i++)
        if (mysql_columns_find(&table->columns, table->key.items[i], &position))
            ARRAY_PUSH(arena, &draft.key, position);
    for (size_t i = 0; i < table->columns.count; i++) {
        MysqlColumn column = table->columns.items[i];
        // A shape that never changes must be able to outlive its columns.
        column.nullable |= !pipeline->reports_changes && !column_list_find(&draft.key, i, NULL);
        Type type = mysql_column_type(&column, !pipeline->tinyint1_is_boolean);
        ARRAY_PUSH(arena, &draft.schema, (Field){column.name, type});
        if (pipeline->keeps_comments)
            ARRAY_PUSH(arena, &draft.column_comments, column.comment);
    }
    if (pipeline->keeps_comments)
        draft.comment = table->comment;
    CLEANUP(table_version_free) TableVersion *version = table_version_copy(&draft);
    return outlet_of_version(source, version);
}

Outlet *outlet_retain(const Outlet *outlet) {
    arena_retain(outlet->arena);
    return (Outlet *)outlet;
}

void outlet_free(Outlet **outlet) {
    Arena *arena = *outlet ? (*outlet)->arena : NULL;
    *outlet = NULL;
    arena_free(&arena);
}

Batch *outlet_batch(const Outlet *outlet, size_t capacity) {
    Batch *batch = batch_new(&outlet->schema, capacity);
    batch->table = outlet->version;
    if (outlet->version)
        arena_keep(batch->arena, outlet->version->arena);
    return batch;
}

static void fill_text(Batch *batch, size_t position, size_t start, Str text) {
    if (position == NO_COLUMN)
        return;
    Vector *vector = &batch->columns[position];
    Str copy = str_copy(batch->arena, (Str){text.data, utf8_valid_prefix(text)});
    for (size_t row = start; row < batch->rows; row++) {
        VALUES(vector, Str)[row] = copy;
        if (!text.data)
            vector_set_null(vector, row);
    }
}

static void fill_time(Batch *batch, size_t position, size_t start, int64_t time_s) {
    if (position == NO_COLUMN)
        return;
    Vector *vector = &batch->columns[position];
    for (size_t row = start; row < batch->rows; row++) {
        if (vector->type.id == TYPE_BIGINT)
            vector_set_integer(vector, row, (Int128)time_s * 1000);
        else
            vector_set_timestamp(vector, row, (Timestamp){time_s, 0});
    }
}

void outlet_fill_metadata(const Outlet *outlet, Batch *batch, size_t start,
                          const RowMetadata *metadata) {
    fill_text(batch, outlet->metadata[METADATA_DATABASE], start, metadata->table.database);
    fill_text(batch, outlet->metadata[METADATA_TABLE], start, metadata->table.name);
    fill_text(batch, outlet->metadata[METADATA_QUERY], start, metadata->query);
    fill_time(batch, outlet->metadata[METADATA_TIME], start, metadata->time_s);
}

void outlet_fill_kinds(const Outlet *outlet, Batch *batch) {
    for (MetadataKey key = METADATA_ROW_KIND; key <= METADATA_OP_TYPE; key++) {
        if (outlet->metadata[key] == NO_COLUMN)
            continue;
        Str *symbols = batch->columns[outlet->metadata[key]].values;
        for (size_t row = 0; row < batch->rows; row++)
            symbols[row] = str_from(row_kind_symbol(batch_kind(batch, row)));
    }
}
