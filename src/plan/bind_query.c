// Any query, and VALUES and WITH in particular.
#include "plan/binder.h"
#include "plan/relations/values.h"
#include "plan/subquery.h"

// Views can nest and multiply without the statement that uses them being long.
enum { MAX_QUERY_DEPTH = 200, MAX_QUERIES = 10000, MAX_PLAN_DEPTH = 2000, MAX_PLAN_MIB = 1024 };

static bool resolve_outer(const void *binder, const AstExpr *name, const Expr **out, Error *err) {
    return correlation_resolve(binder, name, out, err);
}

ExprBinder binder_for_exprs(const Binder *binder, const Scope *scope, const char *clause) {
    static const Scope no_columns;
    OuterScope outer = {binder->correlation ? resolve_outer : NULL, binder};
    ExprBinder exprs = scope_binder(binder->arena, binder->planner->config->time_zone,
                                    catalog_current(binder->planner->catalog).database,
                                    scope ? scope : &no_columns, outer, clause);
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

bool bind_conjuncts(ExprBinder *binder, const AstExpr *node, const char *clause, Exprs *conjuncts,
                    Error *err) {
    const Expr *condition;
    TRY(bind_condition(binder, node, clause, &condition, err));
    conjuncts_add(binder->arena, condition, conjuncts);
    return true;
}

int64_t binder_state_ttl_ms(const Binder *binder) {
    const JobConfig *config = binder->planner->config;
    return config->mode == RUNTIME_STREAMING ? config->state_ttl_ms : 0;
}

Join binder_join(const Binder *binder, JoinType type) {
    return (Join){type, .ttl_ms = {binder_state_ttl_ms(binder), binder_state_ttl_ms(binder)}};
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

bool widen_schema(Arena *arena, Schema *schema, const Exprs *row, const char *construct, Span span,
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

bool cast_row(const ExprBinder *binder, Exprs *row, const Schema *schema, Error *err) {
    for (size_t i = 0; i < row->count && i < schema->count; i++)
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
        TRY(widen_schema(arena, &values.schema, &row, "VALUES", span, err));
        ARRAY_PUSH(arena, &rows, row);
    }
    for (size_t i = 0; i < rows.count; i++)
        TRY(cast_row(&exprs, &rows.items[i], &values.schema, err));
    *out = relation_new(arena, values);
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

static bool bind_by_kind(const Binder *binder, const AstQuery *query, const Relation **out,
                         Error *err) {
    switch (query->kind) {
    case AST_SELECT:
        return bind_select(binder, query, NULL, out, err);
    case AST_VALUES:
        return bind_values(binder, query, out, err);
    case AST_UNION:
    case AST_INTERSECT:
    case AST_EXCEPT:
        return bind_set_operation(binder, query, out, err);
    case AST_SORTED:
        return bind_sorted(binder, query, out, err);
    case AST_WITH:
        return bind_with(binder, query, out, err);
    }
    UNREACHABLE();
}

bool binder_check_growth(const Binder *binder, const Relation *relation, Span span, Error *err) {
    if (relation->depth > MAX_PLAN_DEPTH)
        return FAIL_AT(err, span,
                       "with its views spelt out, the statement has more than %d steps in a row",
                       MAX_PLAN_DEPTH);
    if (arena_size(binder->arena) > (size_t)MAX_PLAN_MIB << 20)
        return FAIL_AT(err, span, "the statement's plan is larger than the limit of %d MiB",
                       MAX_PLAN_MIB);
    return true;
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
    TRY(bind_by_kind(&inner, query, out, err));
    return binder_check_growth(binder, *out, query->span, err);
}
