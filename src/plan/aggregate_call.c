#include "plan/aggregate_call.h"

enum { MIN_AVERAGE_SCALE = 6 };

typedef struct {
    Aggregation *aggregation;
    const AstExpr *ast;
    const Expr *argument; // NULL for COUNT(*).
} AggregateCall;

typedef struct {
    const char *name;
    bool needs_number;
    // NULL for one that is not built yet.
    MUST_USE bool (*bind)(const AggregateCall *call, const Expr **out, Error *err);
} AggregateFunction;

static size_t find_or_add(Arena *arena, Exprs *exprs, const Expr *expr) {
    for (size_t i = 0; i < exprs->count; i++)
        if (expr_equal(exprs->items[i], expr))
            return i;
    ARRAY_PUSH(arena, exprs, expr);
    return exprs->count - 1;
}

static const Expr *accumulate(const AggregateCall *call, AccumulatorKind kind,
                              const Expr *argument) {
    static const char *const names[] = {"COUNT", "SUM", "MIN", "MAX"};
    Arena *arena = call->aggregation->arguments.arena;
    AggregateConfig *config = &call->aggregation->config;
    bool counts_each = kind == ACCUMULATOR_COUNT || kind == ACCUMULATOR_SUM;
    Accumulator wanted = {kind, find_or_add(arena, &call->aggregation->inputs, argument),
                          call->ast->distinct && counts_each};
    size_t position = 0;
    for (; position < config->accumulators.count; position++) {
        const Accumulator *known = &config->accumulators.items[position];
        if (known->kind == kind && known->argument == wanted.argument &&
            known->distinct == wanted.distinct)
            break;
    }
    if (position == config->accumulators.count) {
        Type type = kind == ACCUMULATOR_COUNT ? type_not_null(type_of(TYPE_BIGINT))
                                              : type_nullable(argument->type);
        ARRAY_PUSH(arena, &config->accumulators, wanted);
        ARRAY_PUSH(arena, &config->totals, (Field){str_from(names[kind]), type});
    }
    return expr_column(arena, position + 1, config->totals.items[position + 1].type);
}

static bool apply(const AggregateCall *call, const char *name, const Expr *const *arguments,
                  size_t count, const Expr **out, Error *err) {
    const ExprBinder *binder = &call->aggregation->arguments;
    Exprs list = {arena_copy(binder->arena, arguments, count * sizeof *arguments), count, count};
    return expr_call(binder, str_from(name), list, call->ast->span, out, err);
}

// CASE WHEN condition THEN value END
static bool only_if(const AggregateCall *call, const Expr *condition, const Expr *value,
                    const Expr **out, Error *err) {
    const Expr *null = expr_null(call->aggregation->arguments.arena, type_nullable(value->type));
    return apply(call, "CASE", (const Expr *[]){condition, value, null}, 3, out, err);
}

static bool unless_no_values(const AggregateCall *call, const Expr *count, const Expr *value,
                             const Expr **out, Error *err) {
    const Expr *zero;
    const Expr *has_values;
    const AstExpr literal = {.kind = AST_NUMBER, .text = STR("0")};
    TRY(expr_bind(&call->aggregation->arguments, &literal, &zero, err));
    TRY(apply(call, ">", (const Expr *[]){count, zero}, 2, &has_values, err));
    return only_if(call, has_values, value, out, err);
}

static bool bind_count(const AggregateCall *call, const Expr **out, Error *err) {
    const Aggregation *aggregation = call->aggregation;
    if (call->argument)
        *out = accumulate(call, ACCUMULATOR_COUNT, call->argument);
    else
        *out =
            expr_column(aggregation->arguments.arena, 0, aggregation->config.totals.items[0].type);
    return true;
}

// The argument in the type in which it is added up.
static bool widen(const AggregateCall *call, bool keeps_float, const Expr **out, Error *err) {
    Type type = call->argument->type;
    if (type_is_integer(type))
        type = type_of(TYPE_BIGINT);
    else if (type.id == TYPE_DECIMAL)
        type = type_decimal(DECIMAL_MAX_PRECISION, type.scale);
    else if (!keeps_float)
        type = type_of(TYPE_DOUBLE);
    *out = call->argument;
    return type_equal(type, call->argument->type) ||
           expr_cast(&call->aggregation->arguments, call->argument, type, out, err);
}

static bool bind_sum(const AggregateCall *call, const Expr **out, Error *err) {
    const Expr *wide;
    TRY(widen(call, true, &wide, err));
    const Expr *sum = accumulate(call, ACCUMULATOR_SUM, wide);
    if (type_is_integer(wide->type))
        TRY(expr_cast(&call->aggregation->arguments, sum, call->argument->type, &sum, err));
    return unless_no_values(call, accumulate(call, ACCUMULATOR_COUNT, wide), sum, out, err);
}

static bool bind_average(const AggregateCall *call, const Expr **out, Error *err) {
    const Expr *wide;
    TRY(widen(call, false, &wide, err));
    const Expr *sum = accumulate(call, ACCUMULATOR_SUM, wide);
    const Expr *count = accumulate(call, ACCUMULATOR_COUNT, wide);
    const Expr *mean;
    TRY(apply(call, "/", (const Expr *[]){sum, count}, 2, &mean, err));
    Type type = call->argument->type;
    if (type.id == TYPE_DECIMAL)
        type = type_decimal(DECIMAL_MAX_PRECISION, MAX(type.scale, MIN_AVERAGE_SCALE));
    TRY(expr_cast(&call->aggregation->arguments, mean, type, &mean, err));
    return unless_no_values(call, count, mean, out, err);
}

static bool bind_min(const AggregateCall *call, const Expr **out, Error *err) {
    *out = accumulate(call, ACCUMULATOR_MIN, call->argument);
    return true;
}

static bool bind_max(const AggregateCall *call, const Expr **out, Error *err) {
    *out = accumulate(call, ACCUMULATOR_MAX, call->argument);
    return true;
}

static const AggregateFunction functions[] = {
    {"COUNT", false, bind_count},
    {"SUM", true, bind_sum},
    {"AVG", true, bind_average},
    {"MIN", false, bind_min},
    {"MAX", false, bind_max},
    {"ARRAY_AGG"},
    {"COLLECT"},
    {"FIRST_VALUE"},
    {"GROUPING"},
    {"GROUPING_ID"},
    {"GROUP_ID"},
    {"JSON_ARRAYAGG"},
    {"JSON_OBJECTAGG"},
    {"LAST_VALUE"},
    {"LISTAGG"},
    {"PERCENTILE"},
    {"STDDEV"},
    {"STDDEV_POP"},
    {"STDDEV_SAMP"},
    {"VARIANCE"},
    {"VAR_POP"},
    {"VAR_SAMP"},
};

static const AggregateFunction *find_function(const AstExpr *node) {
    for (size_t i = 0; node->kind == AST_CALL && i < COUNT_OF(functions); i++)
        if (str_is(node->text, functions[i].name))
            return &functions[i];
    return NULL;
}

StrList aggregate_function_names(Arena *arena) {
    StrList names = {0};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (functions[i].bind)
            ARRAY_PUSH(arena, &names, str_from(functions[i].name));
    return names;
}

bool is_aggregate_call(const AstExpr *node) {
    return find_function(node) != NULL;
}

bool contains_aggregate_call(const AstExpr *node) {
    for (size_t i = 0; i < node->args.count; i++)
        if (contains_aggregate_call(node->args.items[i]))
            return true;
    return is_aggregate_call(node);
}

// Every accumulator skips NULLs, so FILTER only has to turn the argument into one.
static bool apply_filter(AggregateCall *call, Error *err) {
    const Expr *condition;
    TRY(expr_bind(&call->aggregation->arguments, call->ast->filter, &condition, err));
    if (condition->type.id != TYPE_BOOLEAN)
        return FAIL_AT(err, call->ast->filter->span, "FILTER needs a BOOLEAN condition");
    return only_if(call, condition, call->argument ? call->argument : condition, &call->argument,
                   err);
}

static bool bind_argument(const AggregateFunction *function, AggregateCall *call, Error *err) {
    const AstExpr *ast = call->ast;
    ExprBinder *binder = &call->aggregation->arguments;
    if (ast->args.count != 1)
        return FAIL_AT(err, ast->span, "%s takes one argument", function->name);
    const AstExpr *argument = ast->args.items[0];
    if (argument->kind != AST_STAR)
        TRY(expr_bind(binder, argument, &call->argument, err));
    else if (function->bind != bind_count || ast->distinct || argument->names.count > 0)
        return FAIL_AT(err, argument->span, "only COUNT(*) takes a *");
    if (function->needs_number && call->argument && !type_is_numeric(call->argument->type))
        return FAIL_AT(err, ast->span, "%s needs a number, but its argument is %s", function->name,
                       type_name(binder->arena, call->argument->type));
    return !ast->filter || apply_filter(call, err);
}

bool aggregation_add_call(Aggregation *aggregation, const AstExpr *call, size_t *result,
                          Error *err) {
    const AggregateFunction *function = find_function(call);
    if (!function->bind) {
        error_set(err, call->span, "aggregate function %s is not supported yet", function->name);
        return WITH_HINT(err, "COUNT, SUM, AVG, MIN and MAX are.");
    }
    AggregateCall bound = {.aggregation = aggregation, .ast = call};
    const Expr *value;
    TRY(bind_argument(function, &bound, err));
    TRY(function->bind(&bound, &value, err));
    Arena *arena = aggregation->arguments.arena;
    *result = find_or_add(arena, &aggregation->config.results, value);
    if (*result == aggregation->result_names.count)
        ARRAY_PUSH(arena, &aggregation->result_names,
                   str_format(arena, "%s$%zu", function->name, *result));
    return true;
}
