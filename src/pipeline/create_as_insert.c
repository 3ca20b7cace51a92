// CREATE TABLE ... AS, as a table with the columns of a query and an INSERT of that query.
#include "base/log.h"
#include "catalog/catalog.h"
#include "catalog/definition.h"
#include "pipeline/create_as_parts.h"

static size_t position_of(const TableColumns *columns, Str name) {
    size_t position = 0;
    while (position < columns->count && !str_equal(columns->items[position].name.text, name))
        position++;
    return position;
}

// AS TABLE.

static AstSelectItem select_column(Arena *arena, AstName name) {
    AstExpr *column = ARENA_NEW(arena, AstExpr);
    *column = (AstExpr){.kind = AST_COLUMN, .span = name.span, .size = {1, 1}};
    ARRAY_PUSH(arena, &column->names, name);
    return (AstSelectItem){column, name};
}

static bool select_added(Arena *arena, const AddedColumn *added, AstSelectItems *items,
                         Error *err) {
    size_t position = added->comes_first ? 0 : items->count;
    bool has_place = added->after.text.len == 0;
    for (size_t i = 0; i < items->count; i++) {
        if (str_equal(items->items[i].alias.text, added->name.text)) {
            items->items[i].expr = added->expr;
            return true;
        }
        if (str_equal(items->items[i].alias.text, added->after.text)) {
            position = i + 1;
            has_place = true;
        }
    }
    if (!has_place)
        return FAIL_AT(err, added->after.span, "AFTER \"%s\" is not a column of the output",
                       added->after.text.data);
    ARRAY_PUSH(arena, items, (AstSelectItem){0});
    for (size_t i = items->count - 1; i > position; i--)
        items->items[i] = items->items[i - 1];
    items->items[position] = (AstSelectItem){added->expr, added->name};
    return true;
}

// Gives the statement a query, and the source's key unless it names its own.
static bool spell_out(const Planner *planner, Statement *create, Error *err) {
    Arena *arena = planner->arena;
    const AstCopy *copy = &create->copy;
    const CatalogTable *source;
    TRY(catalog_find_table(planner->catalog, catalog_current(planner->catalog), &copy->source,
                           &source, err));
    Span span = ast_names_span(&copy->source);
    AstFrom from = {.span = span, .size = {1, 1}, .table = copy->source, .hints = copy->hints};
    AstQuery select = {.span = span, .size = {2, 2}, .from = arena_copy(arena, &from, sizeof from)};
    Schema schema;
    TRY(planner_describe(planner, source, &schema, err));
    for (size_t i = 0; i < schema.count; i++)
        if (source->query || source->columns.items[i].kind == COLUMN_PHYSICAL)
            ARRAY_PUSH(arena, &select.items,
                       select_column(arena, (AstName){schema.items[i].name, span}));
    for (size_t i = 0; i < copy->added.count; i++)
        TRY(select_added(arena, &copy->added.items[i], &select.items, err));
    create->query = arena_copy(arena, &select, sizeof select);
    if (create->table.primary_key.count == 0)
        create->table.primary_key = source->primary_key;
    return true;
}

// The table.

static bool fail_unstorable(const Field *field, Span span, Error *err) {
    error_set(err, span, "the type of column \"%.*s\" is not known, since it is always NULL",
              STR_ARG(field->name));
    return WITH_HINT(err, "CAST it to a type.");
}

static bool order_columns(Arena *arena, const AstNames *order, TableColumns *columns, Error *err) {
    if (order->count != columns->count)
        return FAIL_AT(err, ast_names_span(order),
                       "the list has %zu columns, but the query has %zu", order->count,
                       columns->count);
    TableColumns ordered = {0};
    for (size_t i = 0; i < order->count; i++) {
        size_t position = position_of(columns, order->items[i].text);
        if (position == columns->count)
            return FAIL_AT(err, order->items[i].span, "the query has no column \"%s\"",
                           order->items[i].text.data);
        ARRAY_PUSH(arena, &ordered, columns->items[position]);
    }
    *columns = ordered;
    return true;
}

// As in Flink, a declared column that the query lacks comes first, and one that it has replaces it.
static bool derive_columns(Arena *arena, const Schema *query, Statement *create, Error *err) {
    const TableColumns *declared = &create->table.columns;
    TableColumns columns = {0};
    for (size_t i = 0, position; i < declared->count; i++)
        if (!schema_find(query, declared->items[i].name.text, &position))
            ARRAY_PUSH(arena, &columns, declared->items[i]);
    for (size_t i = 0; i < query->count; i++) {
        const Field *field = &query->items[i];
        TableColumn column = {.name = {str_copy(arena, field->name), create->query->span},
                              .type = field->type};
        size_t position = position_of(declared, field->name);
        if (position < declared->count)
            column = declared->items[position];
        if (column.kind != COLUMN_PHYSICAL)
            return FAIL_AT(err, column.name.span,
                           "column \"%s\" is filled by the query, so it must be a physical one",
                           column.name.text.data);
        if (column.type.id == TYPE_NULL)
            return fail_unstorable(field, create->query->span, err);
        ARRAY_PUSH(arena, &columns, column);
    }
    if (create->column_aliases.count > 0)
        TRY(order_columns(arena, &create->column_aliases, &columns, err));
    create->table.columns = columns;
    return true;
}

// Its columns are the query's even if it exists, so that a job's state means the same in every run.
static bool declare_live(const Planner *planner, Statement *create, const LivePlace *target,
                         const CatalogTable **out, Error *err) {
    CatalogTable *table = live_place_declare(planner->arena, target);
    settings_put(planner->arena, &table->options, (Setting){STR("sink.create-table"), STR("true")});
    TRY(create_as_add_options(planner, &create->options, target, &table->options, err));
    if (create->comment.len > 0 || create->table.partition_keys.count > 0)
        log_notice("COMMENT and PARTITIONED BY reach a database only from a mysql catalog's table");
    create->options = (Settings){0};
    create->table.partition_keys = (AstNames){0};
    *out = table;
    return table_define(planner->arena, create, NULL, table, err);
}

bool create_as_insert(const Planner *planner, const Statement *written, const LivePlace *target,
                      const CatalogTable **table, AstInsert *out, Error *err) {
    Arena *arena = planner->arena;
    Statement create = *written;
    if (!create.query)
        TRY(spell_out(planner, &create, err));
    CatalogTable view = {.name = create.name.items[create.name.count - 1],
                         .query = create.query,
                         .query_namespace = catalog_current(planner->catalog)};
    Schema schema;
    TRY(planner_describe(planner, &view, &schema, err));
    TRY(derive_columns(arena, &schema, &create, err));
    TRY(target->type ? declare_live(planner, &create, target, table, err)
                     : catalog_build_table(planner->catalog, arena, &create, table, err));
    *out = (AstInsert){.span = create.query->span, .table = create.name, .query = create.query};
    for (size_t i = 0; i < schema.count; i++)
        ARRAY_PUSH(arena, &out->columns, (AstName){schema.items[i].name, create.query->span});
    return !*table || planner_describe(planner, *table, &schema, err);
}
