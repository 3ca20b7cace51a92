#include "plan/aggregate_call.h"

#include "expr/function.h"
#include "plan/aggregate_function.h"
#include "plan/explain.h"
#include "plan/exprs.h"
#include "plan/relations/calc.h"

static const char *const accumulator_names[] = {"COUNT", "SUM",  "MIN",    "MAX",    "FIRST",
                                                "LAST",  "LIST", "SORTED", "COUNTS", "PERCENTILES"};

static const AggregateFunction *find_function(Str name) {
    for (const AggregateFunction *function = aggregate_functions; function->name; function++)
        if (str_is(name, function->name))
            return function;
    return NULL;
}

StrList aggregate_function_names(Arena *arena) {
    StrList names = {0};
    for (const AggregateFunction *function = aggregate_functions; function->name; function++)
        ARRAY_PUSH(arena, &names, str_from(function->name));
    return names;
}

bool is_aggregate_call(const AstExpr *node) {
    return node->kind == AST_CALL && find_function(node->text);
}

bool aggregate_is_null_for_no_rows(const AstExpr *node) {
    return is_aggregate_call(node) && !find_function(node->text)->has_value_for_no_rows;
}

Aggregation aggregation_start(ExprBinder arguments) {
    return (Aggregation){.arguments = arguments, .totals = totals_config_new(arguments.arena)};
}

static size_t input_for(Aggregation *aggregation, const Expr *value) {
    if (!value)
        return NO_COLUMN;
    return exprs_find_or_add(aggregation->arguments.arena, &aggregation->inputs,
                             aggregation->first_argument, value);
}

static Type total_type(Arena *arena, const Accumulator *accumulator) {
    Type type = accumulator->argument_type;
    if (accumulator->kind == ACCUMULATOR_COUNT)
        return type_not_null(type_of(TYPE_BIGINT));
    if (accumulator->kind == ACCUMULATOR_COUNTS)
        return type_map(arena, type, type_not_null(type_of(TYPE_INT)));
    return accumulator->kind >= ACCUMULATOR_LIST ? type_array(arena, type) : type_nullable(type);
}

static bool accumulators_equal(const Accumulator *a, const Accumulator *b) {
    return a->kind == b->kind && a->argument == b->argument && a->filter == b->filter &&
           a->second == b->second && a->fractions == b->fractions && a->distinct == b->distinct &&
           a->takes_nulls == b->takes_nulls;
}

const Expr *aggregate_accumulate(AggregateCall *call, Accumulator wanted, const Expr *argument,
                                 const Expr *second) {
    Arena *arena = call->aggregation->arguments.arena;
    TotalsConfig *totals = &call->aggregation->totals;
    wanted.distinct |=
        call->ast->distinct && wanted.kind != ACCUMULATOR_MIN && wanted.kind != ACCUMULATOR_MAX;
    if (wanted.kind == ACCUMULATOR_COUNT && !wanted.distinct && !call->filter &&
        argument->kind == EXPR_CONSTANT && !vector_is_null(&argument->constant, 0))
        return expr_column(arena, 0, totals->schema.items[0].type);
    wanted.argument = input_for(call->aggregation, argument);
    wanted.argument_type = argument->type;
    wanted.filter = input_for(call->aggregation, call->filter);
    wanted.second = input_for(call->aggregation, second);
    size_t position = 0;
    while (position < totals->accumulators.count &&
           !accumulators_equal(&totals->accumulators.items[position], &wanted))
        position++;
    if (position == totals->accumulators.count) {
        ARRAY_PUSH(arena, &totals->accumulators, wanted);
        ARRAY_PUSH(arena, &totals->schema,
                   (Field){str_from(accumulator_names[wanted.kind]), total_type(arena, &wanted)});
    }
    return expr_column(arena, position + 1, totals->schema.items[position + 1].type);
}

static bool bind_arguments(const AggregateFunction *function, AggregateCall *call, Error *err) {
    const AstExpr *ast = call->ast;
    ExprBinder *binder = &call->aggregation->arguments;
    if (ast->args.count == 0 || ast->args.count > function->most_args)
        return FAIL_AT(err, ast->span,
                       function->most_args == 1 ? "%s takes one argument"
                                                : "%s has the wrong number of arguments",
                       function->name);
    for (size_t i = 0; i < ast->args.count; i++) {
        const AstExpr *node = ast->args.items[i];
        const Expr *argument;
        if (node->kind == AST_STAR) {
            if (!str_is(ast->text, "COUNT") || ast->distinct || node->names.count > 0)
                return FAIL_AT(err, node->span, "only COUNT(*) takes a *");
            continue;
        }
        TRY(expr_bind(binder, node, &argument, err));
        if (i == 0 && function->needs_number && !type_is_numeric(argument->type))
            return FAIL_AT(err, ast->span, "%s needs a number, but its argument is %s",
                           function->name, type_name(binder->arena, argument->type));
        ARRAY_PUSH(binder->arena, &call->args, argument);
    }
    return true;
}

static bool add_result(const AggregateFunction *function, AggregateCall *call, size_t *result,
                       Error *err) {
    Aggregation *aggregation = call->aggregation;
    Arena *arena = aggregation->arguments.arena;
    call->build = (ExprBuilder){&aggregation->arguments, call->ast->span, err};
    call->variant = function->variant;
    const Expr *value = function->bind(call);
    TRY(!call->build.failed);
    *result = exprs_find_or_add(arena, &aggregation->totals.results, 0, value);
    if (*result == aggregation->result_names.count)
        ARRAY_PUSH(arena, &aggregation->result_names,
                   str_format(arena, "%s$%zu", function->name, *result));
    return true;
}

bool aggregation_add_call(Aggregation *aggregation, const AstExpr *ast, size_t *result,
                          Error *err) {
    const AggregateFunction *function = find_function(ast->text);
    AggregateCall call = {.aggregation = aggregation, .ast = ast};
    bool treats_nulls = str_is(ast->text, "ARRAY_AGG") ||
                        (ast->nulls == NULLS_IGNORED && str_ends_with(ast->text, STR("_VALUE")));
    if (ast->nulls != NULLS_UNSAID && !treats_nulls)
        return FAIL_AT(err, ast->span, "%s does not take %s NULLS", function->name,
                       ast->nulls == NULLS_IGNORED ? "IGNORE" : "RESPECT");
    TRY(function->binds_own_args || bind_arguments(function, &call, err));
    if (ast->filter) {
        TRY(expr_bind(&aggregation->arguments, ast->filter, &call.filter, err));
        if (call.filter->type.id != TYPE_BOOLEAN)
            return FAIL_AT(err, ast->filter->span, "FILTER needs a BOOLEAN condition");
    }
    return add_result(function, &call, result, err);
}

bool aggregation_add(Aggregation *aggregation, const char *function, const Expr *argument,
                     const Expr *filter, Span span, size_t *result, Error *err) {
    AggregateCall call = {.aggregation = aggregation,
                          .ast = &(AstExpr){.span = span},
                          .args = {&argument, 1},
                          .filter = filter};
    return add_result(find_function(str_from(function)), &call, result, err);
}

const Relation *aggregation_feed(Aggregation *aggregation, const Relation *rows) {
    Arena *arena = aggregation->arguments.arena;
    TotalsConfig *totals = &aggregation->totals;
    Field *fed = ARENA_ARRAY(arena, Field, aggregation->inputs.count);
    for (size_t i = 0; i < aggregation->inputs.count; i++)
        fed[i].name = explain_expr(arena, aggregation->inputs.items[i], &rows->schema);
    for (size_t i = 0; i < totals->accumulators.count; i++) {
        const Accumulator *accumulator = &totals->accumulators.items[i];
        Str *name = &totals->schema.items[i + 1].name;
        *name = str_format(arena, "%s(%s%s)", accumulator_names[accumulator->kind],
                           accumulator->distinct ? "DISTINCT " : "",
                           fed[accumulator->argument].name.data);
        if (accumulator->filter != NO_COLUMN)
            *name =
                str_format(arena, "%s FILTER (%s)", name->data, fed[accumulator->filter].name.data);
    }
    return relation_calc(arena, rows, (Calc){.projections = aggregation->inputs},
                         &(Schema){fed, aggregation->inputs.count});
}

const Expr *aggregation_result_for_no_rows(const Aggregation *aggregation, size_t result) {
    Arena *arena = aggregation->arguments.arena;
    const TotalsConfig *totals = &aggregation->totals;
    const Expr **empty = ARENA_ARRAY(arena, const Expr *, totals->schema.count);
    for (size_t i = 0; i < totals->schema.count; i++) {
        Type type = totals->schema.items[i].type;
        bool counts = i == 0 || totals->accumulators.items[i - 1].kind == ACCUMULATOR_COUNT;
        empty[i] = counts ? expr_integer(arena, type, 0, (Span){0}) : expr_null(arena, type);
    }
    return expr_substitute(arena, totals->results.items[result], empty);
}
