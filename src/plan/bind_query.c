// Queries other than SELECT: VALUES, UNION ALL and WITH.
#include "plan/binder.h"
#include "plan/relations/union.h"
#include "plan/relations/values.h"

// Views can nest and multiply without the statement that uses them being long.
enum { MAX_QUERY_DEPTH = 200, MAX_QUERIES = 10000 };

ExprBinder binder_for_exprs(const Binder *binder, const Scope *scope, const char *clause) {
    static const Scope no_columns;
    ExprBinder exprs = scope_binder(binder->arena, binder->planner->config->time_zone,
                                    catalog_current(binder->planner->catalog).database,
                                    scope ? scope : &no_columns, clause);
    exprs.query_time_ms = binder->query_time_ms;
    return exprs;
}

bool bind_condition(ExprBinder *binder, const AstExpr *node, const char *clause, const Expr **out,
                    Error *err) {
    TRY(expr_bind(binder, node, out, err));
    if ((*out)->type.id == TYPE_NULL)
        *out = expr_null(binder->arena, type_of(TYPE_BOOLEAN));
    if ((*out)->type.id != TYPE_BOOLEAN)
        return FAIL_AT(err, node->span, "%s needs a BOOLEAN condition, but this is %s", clause,
                       type_name(binder->arena, (*out)->type));
    return true;
}

bool rename_columns(Arena *arena, const AstNames *names, AstName owner, Schema *schema,
                    Error *err) {
    if (names->count == 0)
        return true;
    if (names->count != schema->count)
        return FAIL_AT(err, owner.span, "\"%.*s\" names %zu columns, but its query has %zu",
                       STR_ARG(owner.text), names->count, schema->count);
    Schema renamed = {0};
    for (size_t i = 0; i < names->count; i++) {
        AstName name = names->items[i];
        size_t earlier;
        if (schema_find(&renamed, name.text, &earlier))
            return FAIL_AT(err, name.span, "column \"%.*s\" is named twice", STR_ARG(name.text));
        ARRAY_PUSH(arena, &renamed, (Field){name.text, schema->items[i].type});
    }
    *schema = renamed;
    return true;
}

bool cast_leniently(const ExprBinder *binder, const Expr *value, Type type, const Expr **out,
                    Error *err) {
    *out = value;
    if (type_equal(value->type, type) || (type_is_text(value->type) && type_is_text(type)) ||
        (type_is_binary(value->type) && type_is_binary(type)))
        return true;
    if (type_physical(type) == PHYSICAL_STR)
        type = type_of(type_is_text(type) ? TYPE_VARCHAR : TYPE_VARBINARY);
    return expr_cast(binder, value, type, out, err);
}

// Widens the schema so that it takes one more row of VALUES or branch of UNION.
static bool widen(Arena *arena, Schema *schema, const Exprs *row, const char *construct, Span span,
                  Error *err) {
    if (row->count != schema->count)
        return FAIL_AT(err, span, "this part of %s has %zu columns, but the first has %zu",
                       construct, row->count, schema->count);
    for (size_t i = 0; i < row->count; i++) {
        Type so_far = schema->items[i].type;
        Type type = row->items[i]->type;
        Type common;
        if (!type_common(arena, so_far, type, &common))
            return FAIL_AT(err, span, "column %zu of %s is %s here, but %s before", i + 1,
                           construct, type_name(arena, type), type_name(arena, so_far));
        common.not_null = so_far.not_null && type.not_null;
        schema->items[i].type = common;
    }
    return true;
}

static bool cast_row(const ExprBinder *binder, Exprs *row, const Schema *schema, Error *err) {
    ASSERT(row->count == schema->count);
    for (size_t i = 0; i < row->count; i++)
        TRY(cast_leniently(binder, row->items[i], schema->items[i].type, &row->items[i], err));
    return true;
}

static bool bind_values(const Binder *binder, const AstQuery *query, const Relation **out,
                        Error *err) {
    Arena *arena = binder->arena;
    ExprBinder exprs = binder_for_exprs(binder, NULL, "VALUES");
    ValuesConfig rows = {0};
    Relation values = {.class = &values_relation, .details = &rows};
    for (size_t i = 0; i < query->rows.count; i++) {
        const AstExprs *cells = &query->rows.items[i];
        Exprs row = {0};
        for (size_t column = 0; column < cells->count; column++) {
            const Expr *cell;
            TRY(expr_bind(&exprs, cells->items[column], &cell, err));
            ARRAY_PUSH(arena, &row, cell);
            if (i == 0)
                ARRAY_PUSH(arena, &values.schema,
                           (Field){str_format(arena, "EXPR$%zu", column), cell->type});
        }
        Span span = cells->count > 0 ? cells->items[0]->span : query->span;
        TRY(widen(arena, &values.schema, &row, "VALUES", span, err));
        ARRAY_PUSH(arena, &rows, row);
    }
    for (size_t i = 0; i < rows.count; i++)
        TRY(cast_row(&exprs, &rows.items[i], &values.schema, err));
    *out = relation_new(arena, values);
    return true;
}

static bool bind_union(const Binder *binder, const AstQuery *query, const Relation **out,
                       Error *err) {
    Arena *arena = binder->arena;
    Relation all = {.class = &union_relation};
    for (size_t i = 0; i < query->branches.count; i++) {
        const Relation *branch;
        TRY(bind_query(binder, query->branches.items[i], &branch, err));
        for (size_t column = 0; i == 0 && column < branch->schema.count; column++)
            ARRAY_PUSH(arena, &all.schema, branch->schema.items[column]);
        Exprs row = schema_columns(arena, &branch->schema);
        TRY(widen(arena, &all.schema, &row, "UNION ALL", query->branches.items[i]->span, err));
        ARRAY_PUSH(arena, &all.inputs, branch);
    }
    ExprBinder exprs = binder_for_exprs(binder, NULL, "UNION ALL");
    for (size_t i = 0; i < all.inputs.count; i++) {
        Calc casts = {.projections = schema_columns(arena, &all.inputs.items[i]->schema)};
        TRY(cast_row(&exprs, &casts.projections, &all.schema, err));
        all.inputs.items[i] = relation_calc(arena, all.inputs.items[i], casts, &all.schema);
    }
    *out = relation_new(arena, all);
    return true;
}

static bool bind_with(const Binder *binder, const AstQuery *query, const Relation **out,
                      Error *err) {
    Binder inner = *binder;
    for (size_t i = 0; i < query->common_tables.count; i++) {
        CommonTable table = {&query->common_tables.items[i], inner.common_tables};
        inner.common_tables = arena_copy(binder->arena, &table, sizeof table);
    }
    return bind_query(&inner, query->body, out, err);
}

bool bind_query(const Binder *binder, const AstQuery *query, const Relation **out, Error *err) {
    Binder inner = *binder;
    if (++inner.depth > MAX_QUERY_DEPTH)
        return FAIL_AT(err, query->span, "queries and views are nested more than %d deep",
                       MAX_QUERY_DEPTH);
    if (++*binder->queries_bound > MAX_QUERIES)
        return FAIL_AT(err, query->span,
                       "with its views spelt out, the statement has more than %d queries",
                       MAX_QUERIES);
    switch (query->kind) {
    case AST_SELECT:
        return bind_select(&inner, query, out, err);
    case AST_VALUES:
        return bind_values(&inner, query, out, err);
    case AST_UNION:
        if (query->all)
            return bind_union(&inner, query, out, err);
        return FAIL_AT(err, query->span, "UNION without ALL is not supported yet");
    case AST_INTERSECT:
    case AST_EXCEPT:
        return FAIL_AT(err, query->span, "INTERSECT and EXCEPT are not supported yet");
    case AST_SORTED:
        return FAIL_AT(err, query->span, "ORDER BY and LIMIT are not supported yet");
    case AST_WITH:
        return bind_with(&inner, query, out, err);
    }
    UNREACHABLE();
}
