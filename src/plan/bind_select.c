// SELECT: WHERE, GROUP BY, HAVING, the select list and DISTINCT, in that order.
#include "plan/aggregate_call.h"
#include "plan/binder.h"
#include "plan/explain.h"
#include "plan/hints.h"
#include "plan/relations/aggregate.h"
#include "plan/relations/values.h"

// Expressions after GROUP BY see the aggregation's output: its keys, and then its results.
static bool find_key(const Aggregation *aggregation, const Expr *expr, const Expr **out) {
    for (size_t i = 0; i < aggregation->config.keys.count; i++) {
        if (expr_equal(aggregation->inputs.items[i], expr)) {
            *out = expr_column(aggregation->arguments.arena, i, expr->type);
            return true;
        }
    }
    return false;
}

static bool fail_not_grouped(Str name, Span span, Error *err) {
    error_set(err, span, "column \"%.*s\" is neither in GROUP BY nor in an aggregate function",
              STR_ARG(name));
    return WITH_HINT(err, "Add it to GROUP BY, or aggregate it, as in MAX(%.*s).", STR_ARG(name));
}

// A name that is no key may still be a field of one.
static bool resolve_grouped_name(ExprBinder *binder, const AstExpr *node, const Expr **out,
                                 Error *err) {
    Aggregation *aggregation = binder->context;
    const Expr *expr;
    TRY(expr_bind(&aggregation->arguments, node, &expr, err));
    if (find_key(aggregation, expr, out))
        return true;
    AstName last = node->names.items[node->names.count - 1];
    if (expr->kind == EXPR_COLUMN)
        return fail_not_grouped(last.text, node->span, err);
    AstExpr row = *node;
    row.names.count--;
    return resolve_grouped_name(binder, &row, out, err) && expr_field(binder, *out, last, out, err);
}

static bool resolve_grouped(ExprBinder *binder, const AstExpr *node, const Expr **out, Error *err) {
    Aggregation *aggregation = binder->context;
    if (is_aggregate_call(node)) {
        size_t result;
        TRY(aggregation_add_call(aggregation, node, &result, err));
        *out = expr_column(binder->arena, aggregation->config.keys.count + result,
                           aggregation->config.results.items[result]->type);
        return true;
    }
    if (node->kind == AST_COLUMN)
        return resolve_grouped_name(binder, node, out, err);
    if (node->kind == AST_SUBQUERY || (node->args.count > 0 && !contains_aggregate_call(node))) {
        const Expr *expr;
        TRY(expr_bind(&aggregation->arguments, node, &expr, err));
        if (expr->kind == EXPR_CONSTANT)
            *out = expr;
        else
            find_key(aggregation, expr, out);
    }
    return true;
}

static void add_key(Arena *arena, Aggregation *aggregation, const Expr *key) {
    ARRAY_PUSH(arena, &aggregation->config.keys, aggregation->inputs.count);
    ARRAY_PUSH(arena, &aggregation->inputs, key);
}

static Aggregation start_aggregation(const Binder *binder, const Scope *scope) {
    Aggregation aggregation = {.arguments =
                                   binder_for_exprs(binder, scope, "another aggregate function")};
    ARRAY_PUSH(binder->arena, &aggregation.config.totals,
               (Field){STR("COUNT(*)"), type_not_null(type_of(TYPE_BIGINT))});
    return aggregation;
}

static const Relation *aggregate(Arena *arena, const Relation *input, Aggregation *aggregation) {
    AggregateConfig *config = &aggregation->config;
    Schema fed = {0};
    for (size_t i = 0; i < aggregation->inputs.count; i++)
        ARRAY_PUSH(arena, &fed,
                   (Field){explain_expr(arena, aggregation->inputs.items[i], &input->schema)});
    input = relation_calc(arena, input, (Calc){.projections = aggregation->inputs}, &fed);
    for (size_t i = 0; i < config->accumulators.count; i++) {
        const Accumulator *accumulator = &config->accumulators.items[i];
        ASSERT(accumulator->argument < fed.count);
        Str *name = &config->totals.items[i + 1].name;
        *name = str_format(arena, "%.*s(%s%.*s)", STR_ARG(*name),
                           accumulator->distinct ? "DISTINCT " : "",
                           STR_ARG(fed.items[accumulator->argument].name));
    }

    Relation result = {
        .class = &aggregate_relation, .inputs = relation_list(arena, input), .details = config};
    result.schema = schema_select(arena, &input->schema, &config->keys);
    result.name = str_format(arena, "GROUP BY (%s)", explain_columns(arena, &result.schema).data);
    for (size_t i = 0; i < config->results.count; i++)
        ARRAY_PUSH(arena, &result.schema,
                   (Field){aggregation->result_names.items[i], config->results.items[i]->type});
    return relation_new(arena, result);
}

// A repeated name gets a number, as in Flink: id, id0, id1.
static void add_output(Arena *arena, Str name, const Expr *value, Calc *calc, Schema *names) {
    Str unique = name;
    size_t earlier;
    for (size_t number = 0; schema_find(names, unique, &earlier); number++)
        unique = str_format(arena, "%.*s%zu", STR_ARG(name), number);
    ARRAY_PUSH(arena, names, (Field){unique, value->type});
    ARRAY_PUSH(arena, &calc->projections, value);
}

static Str item_name(Arena *arena, const AstSelectItem *item, size_t position) {
    const AstExpr *node = item->expr;
    if (item->alias.text.len > 0)
        return item->alias.text;
    if (node->kind == AST_COLUMN)
        return node->names.items[node->names.count - 1].text;
    return str_format(arena, "EXPR$%zu", position);
}

// `aggregation` is NULL if the query has none.
static bool bind_items(ExprBinder *exprs, const AstQuery *select, const Scope *scope,
                       const Aggregation *aggregation, Calc *calc, Schema *names, Error *err) {
    Arena *arena = exprs->arena;
    for (size_t i = 0; i < select->items.count; i++) {
        const AstSelectItem *item = &select->items.items[i];
        const Expr *value;
        if (item->expr->kind != AST_STAR) {
            TRY(expr_bind(exprs, item->expr, &value, err));
            add_output(arena, item_name(arena, item, names->count), value, calc, names);
            continue;
        }
        Scope columns;
        TRY(scope_expand(exprs, scope, item->expr, &columns, err));
        for (size_t j = 0; j < columns.count; j++) {
            value = columns.items[j].value;
            if (aggregation && !find_key(aggregation, value, &value))
                return fail_not_grouped(columns.items[j].name, item->expr->span, err);
            add_output(arena, columns.items[j].name, value, calc, names);
        }
    }
    return true;
}

static bool bind_grouped(const Binder *binder, const AstQuery *select, const Input *input,
                         const Relation **out, Error *err) {
    Aggregation aggregation = start_aggregation(binder, &input->scope);
    ExprBinder keys = binder_for_exprs(binder, &input->scope, "GROUP BY");
    for (size_t i = 0; i < select->group_by.count; i++) {
        const Expr *key;
        const Expr *same;
        if (str_is(select->group_by.items[i]->text, "ROW") &&
            select->group_by.items[i]->args.count == 0)
            continue;
        TRY(expr_bind(&keys, select->group_by.items[i], &key, err));
        if (!find_key(&aggregation, key, &same))
            add_key(binder->arena, &aggregation, key);
    }
    ExprBinder exprs = keys;
    exprs.resolve = resolve_grouped;
    exprs.context = &aggregation;
    Calc calc = {0};
    Schema names = {0};
    TRY(bind_items(&exprs, select, &input->scope, &aggregation, &calc, &names, err));
    if (select->having)
        TRY(bind_condition(&exprs, select->having, "HAVING", &calc.condition, err));
    *out = relation_calc(binder->arena, aggregate(binder->arena, input->relation, &aggregation),
                         calc, &names);
    return true;
}

static bool bind_ungrouped(const Binder *binder, const AstQuery *select, const Input *input,
                           const Relation **out, Error *err) {
    ExprBinder exprs = binder_for_exprs(binder, &input->scope, "SELECT");
    Calc calc = {0};
    Schema names = {0};
    TRY(bind_items(&exprs, select, &input->scope, NULL, &calc, &names, err));
    *out = relation_calc(binder->arena, input->relation, calc, &names);
    return true;
}

static bool is_grouped(const AstQuery *select) {
    for (size_t i = 0; i < select->items.count; i++)
        if (contains_aggregate_call(select->items.items[i].expr))
            return true;
    return select->group_by.count > 0 || select->having;
}

static const Relation *distinct(const Binder *binder, const Relation *input) {
    Aggregation aggregation = start_aggregation(binder, NULL);
    Exprs columns = schema_columns(binder->arena, &input->schema);
    for (size_t i = 0; i < columns.count; i++)
        add_key(binder->arena, &aggregation, columns.items[i]);
    return relation_calc(binder->arena, aggregate(binder->arena, input, &aggregation),
                         (Calc){.projections = columns}, &input->schema);
}

static const Relation *one_empty_row(Arena *arena) {
    ValuesConfig rows = {0};
    ARRAY_PUSH(arena, &rows, (Exprs){0});
    return relation_new(arena, (Relation){.class = &values_relation, .details = &rows});
}

static bool bind_where(const Binder *binder, const AstExpr *where, Input *input, Error *err) {
    ExprBinder exprs = binder_for_exprs(binder, &input->scope, "WHERE");
    const Expr *condition;
    TRY(bind_condition(&exprs, where, "WHERE", &condition, err));
    Exprs conjuncts = {0};
    conjuncts_add(binder->arena, condition, &conjuncts);
    input->relation = relation_filter(binder->planner, input->relation, conjuncts);
    return true;
}

bool bind_select(const Binder *binder, const AstQuery *select, const Relation **out, Error *err) {
    Binder inner = *binder;
    inner.hints = &select->hints;
    TRY(hints_check_query(binder->arena, select, err));
    if (select->qualify)
        return FAIL_AT(err, select->qualify->span, "QUALIFY is not supported yet");
    Input input = {0};
    if (select->from)
        TRY(bind_from(&inner, select->from, &input, err));
    else
        input.relation = one_empty_row(binder->arena);
    if (select->where)
        TRY(bind_where(binder, select->where, &input, err));
    TRY((is_grouped(select) ? bind_grouped : bind_ungrouped)(binder, select, &input, out, err));
    if (select->distinct)
        *out = distinct(binder, *out);
    return true;
}
