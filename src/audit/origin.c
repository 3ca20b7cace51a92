#include "audit/origin.h"

#include "connectors/db/pages.h"
#include "connectors/db/scan.h"
#include "connectors/db/table.h"
#include "expr/cast.h"
#include "vector/packed_row.h"

static const DbServer *server_of(const Inflow *flow) {
    if (flow->survey)
        return &flow->survey->server.base;
    return ((const DbScanConfig *)flow_source(flow)->config)->table.server;
}

static void close_link(void *context) {
    OriginLink *link = context;
    db_connection_close(&link->scanner);
    db_connection_close(&link->connection);
}

OriginLink *origin_link_new(Arena *arena, const Inflow *flow) {
    OriginLink *link = ARENA_NEW(arena, OriginLink);
    db_connection_init(&link->scanner, server_of(flow), DB_READING);
    db_connection_init(&link->connection, server_of(flow), DB_READING);
    arena_defer(arena, close_link, link);
    return link;
}

bool origin_open(Arena *arena, const Inflow *flow, OriginLink *link, size_t table, Origin *out,
                 Error *err) {
    const Node *source = flow_source(flow);
    *out = (Origin){link};
    DbDeclaration declared;
    ColumnList columns = source->projection;
    if (flow->survey) {
        out->name = flow->tables.items[table];
        out->skips_unfit = flow->job->dead_letter_path.len > 0;
        TRY(cdc_survey_describe(flow->survey, arena, out->name, NULL, &out->outlet, err));
        declared =
            (DbDeclaration){server_of(flow), out->name.database, out->name.name,
                            out->outlet->schema, .zone = out->outlet->config->reading.server_zone};
        declared.schema.count = out->outlet->table_columns;
        columns = column_list_range(arena, declared.schema.count);
    } else {
        declared = ((const DbScanConfig *)source->config)->table;
    }
    const DbTable *found;
    TRY(db_table_find(&link->connection, arena, &declared, false, &found, err));
    return db_bind_reading(arena, &declared, found, &columns, &out->rows, err);
}

// Whether a value that was read as that type finds its row again.
static bool is_read_exactly(const DbColumn *column, Type type) {
    Type natural = column->natural;
    if (column->kind == DB_ANY)
        return !type_is_float(type);
    if (column->kind == DB_BYTES)
        return type_is_binary(type);
    if (type_is_float(natural) || type_is_float(type))
        return type.id == TYPE_DOUBLE && cast_is_injective(natural, type);
    if (type_is_text(type) || column->kind == DB_TEXT || column->kind == DB_DATE)
        return true;
    if (column->kind == DB_NUMBER)
        return type.id == TYPE_BOOLEAN ? natural.id == TYPE_BOOLEAN : type.scale >= natural.scale;
    return type.id != TYPE_DATE && type.precision >= natural.precision;
}

// Whether the target's column may change a key so that it no longer finds its source row.
static bool loses_key(const DbColumn *source, const DbColumn *target) {
    if (str_is(target->type, "uuid"))
        return !str_is(source->type, "uuid") && !source->ignores.case_of_letters;
    Type given = source->natural;
    Type kept = target->natural;
    if (source->kind == DB_ANY || target->kind == DB_ANY)
        return false;
    if (given.id == TYPE_DECIMAL)
        return (kept.id == TYPE_DECIMAL || type_is_integer(kept)) && kept.scale < given.scale;
    if (type_is_timestamp(given))
        return kept.id == TYPE_DATE ||
               (type_is_timestamp(kept) && kept.precision < given.precision);
    if (given.id == TYPE_TIME)
        return kept.id == TYPE_TIME && kept.precision < given.precision;
    return given.id == TYPE_DOUBLE && kept.id == TYPE_FLOAT;
}

// Which of the target's key columns is that column of the source, and which of ours that is.
static bool find_in_key(const Origin *origin, const Lineage *lineage, const Target *target,
                        const DbColumn *column, size_t *in_key, size_t *in_source) {
    for (*in_key = 0; *in_key < target->key.count; ++*in_key) {
        size_t sent = target->writer.fitting.kept.items[target->key.items[*in_key]];
        *in_source = lineage->columns.items[sent].source;
        if (*in_source != NO_COLUMN && origin->rows.columns.items[*in_source] == column)
            return is_read_exactly(column, origin->rows.schema.items[*in_source].type) &&
                   !loses_key(column, target->keys.columns.items[*in_key]);
    }
    return false;
}

static bool try_key(Origin *origin, Arena *arena, const Lineage *lineage, const Target *target,
                    const DbColumns *unique) {
    ExprBinder binder = {.arena = arena, .time_zone = target->rows.zone};
    origin->keys =
        (DbBinding){origin->rows.table, .zone = origin->rows.zone, .server = origin->rows.server};
    origin->probes = (Exprs){0};
    for (size_t i = 0; i < unique->count; i++) {
        size_t in_key;
        size_t in_source;
        TRY(find_in_key(origin, lineage, target, unique->items[i], &in_key, &in_source));
        Field field = origin->rows.schema.items[in_source];
        if (type_physical(field.type) == PHYSICAL_STR) // So that the cast neither pads nor cuts.
            field.type = type_of(type_is_text(field.type) ? TYPE_VARCHAR : TYPE_VARBINARY);
        const Expr *probe = expr_column(arena, in_key, target->keys.schema.items[in_key].type);
        Error no_such_cast;
        TRY(type_equal(probe->type, field.type) ||
            cast_bind(&binder, probe, field.type, true, (Span){0}, &probe, &no_such_cast));
        ARRAY_PUSH(arena, &origin->keys.schema, field);
        ARRAY_PUSH(arena, &origin->keys.columns, unique->items[i]);
        ARRAY_PUSH(arena, &origin->probes, probe);
    }
    return true;
}

bool origin_trace_key(Origin *origin, Arena *arena, const Lineage *lineage, const Target *target,
                      Error *err) {
    const DbTable *table = origin->rows.table;
    for (size_t i = 0; i < table->unique_keys.count; i++)
        if (try_key(origin, arena, lineage, target, &table->unique_keys.items[i]))
            return true;
    return FAIL(err, "its key does not hold, unchanged, a unique key of table %s",
                table->quoted.data);
}

typedef struct {
    const Origin *origin;
    BatchVisitor visit;
    void *context;
} Reading;

static bool add_metadata(void *context, const Batch *read, Error *err) {
    const Reading *reading = context;
    const Outlet *outlet = reading->origin->outlet;
    if (!outlet)
        return reading->visit(reading->context, read, err);
    CLEANUP(batch_free) Batch *rows = batch_derive(read, outlet->schema.count);
    rows->table = outlet->version;
    for (size_t i = 0; i < rows->column_count; i++)
        rows->columns[i] = i < read->column_count
                               ? read->columns[i]
                               : vector_new(rows->arena, outlet->schema.items[i].type, rows->rows);
    outlet_fill_metadata(outlet, rows, 0, &(RowMetadata){.table = reading->origin->name});
    outlet_fill_kinds(outlet, rows);
    return reading->visit(reading->context, rows, err);
}

static DbRows rows_for(Reading *reading) {
    const Origin *origin = reading->origin;
    return (DbRows){origin->rows, add_metadata, reading, .skips_unfit = origin->skips_unfit};
}

bool origin_read_all(const Origin *origin, BatchVisitor visit, void *context, Error *err) {
    Reading reading = {origin, visit, context};
    DbRows rows = rows_for(&reading);
    return db_read_pages(&origin->link->scanner, &rows, err);
}

static Batch *distinct_without_nulls(const Batch *probes) {
    Arena *arena = probes->arena;
    uint32_t *rows = ARENA_ARRAY(arena, uint32_t, probes->rows);
    Selection whole = {rows};
    for (uint32_t row = 0; row < probes->rows; row++) {
        bool has_null = false;
        for (size_t i = 0; i < probes->column_count; i++)
            has_null |= vector_is_null(&probes->columns[i], row);
        if (!has_null)
            rows[whole.count++] = row;
    }
    ColumnList all = column_list_range(arena, probes->column_count);
    PackedKeys keys = keys_pack(arena, probes, &all);
    return batch_select(probes, keys_distinct(arena, keys, probes->rows, whole).first_rows);
}

bool origin_read_for(const Origin *origin, const Batch *target_keys, BatchVisitor visit,
                     void *context, Error *err) {
    CLEANUP(batch_free) Batch *all = batch_derive(target_keys, origin->probes.count);
    Evaluation evaluation = {.arena = all->arena, .input = target_keys};
    for (size_t i = 0; i < all->column_count; i++)
        TRY(expr_evaluate(&evaluation, origin->probes.items[i], batch_all_rows(target_keys),
                          &all->columns[i], err));
    CLEANUP(batch_free) Batch *probes = distinct_without_nulls(all);
    Reading reading = {origin, visit, context};
    DbRows rows = rows_for(&reading);
    return probes->rows == 0 ||
           db_read_matches(&origin->link->connection, &origin->keys, probes, &rows, err);
}
