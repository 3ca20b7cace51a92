// A call with OVER, other than those that rank.h binds.
#include "plan/binder.h"
#include "plan/expr_builder.h"
#include "plan/relations/over.h"
#include "plan/time_bounds.h"

static size_t argument_for(OverCalls *calls, const Expr *value) {
    Aggregation *aggregation = &calls->aggregation;
    return exprs_find_or_add(aggregation->arguments.arena, &aggregation->inputs, 0, value);
}

static bool bind_argument(OverCalls *calls, const AstExpr *node, size_t *column, Error *err) {
    const Expr *value;
    TRY(expr_bind(&calls->aggregation.arguments, node, &value, err));
    *column = argument_for(calls, value);
    return true;
}

// -1 unless it is a constant whole number that is not negative.
static int64_t constant_count(const Expr *expr) {
    bool is_known = expr->kind == EXPR_CONSTANT && type_is_integer(expr->type) &&
                    !vector_is_null(&expr->constant, 0);
    return is_known ? MAX((int64_t)vector_get_integer(&expr->constant, 0), -1) : -1;
}

// The sort key and its limits get one type, in which adding the distance cannot overflow.
static bool bind_range_limit(OverCalls *calls, const Expr *distance, OverBound *bound, Error *err) {
    OverConfig *config = &calls->config;
    if (config->order.count != 1)
        return FAIL_AT(err, distance->span, "a RANGE with a distance needs exactly one sort key");
    const SortKey *key = &config->order.items[0];
    ExprBuilder build = {&calls->aggregation.arguments, distance->span, err};
    const Expr *measure = calls->aggregation.inputs.items[key->column];
    if (type_is_numeric(measure->type) != type_is_numeric(distance->type))
        return FAIL_AT(err, distance->span, "a RANGE over %s cannot have a distance of %s",
                       type_name(build.binder->arena, measure->type),
                       type_name(build.binder->arena, distance->type));
    if (type_is_integer(measure->type))
        measure = builder_cast(&build, measure, type_decimal(20, 0));
    else if (measure->type.id == TYPE_DATE)
        measure = builder_cast(&build, measure, type_sized(TYPE_TIMESTAMP, 3));
    bool subtracts = (bound->kind == BOUND_PRECEDING) != key->descending;
    const Expr *limit = BUILD(&build, subtracts ? "-" : "+", measure, distance);
    bound->limit = argument_for(calls, limit);
    bound->measure = argument_for(calls, builder_cast(&build, measure, limit->type));
    calls->has_fixed_range &= expr_constant_duration(distance, &bound->distance);
    return !build.failed;
}

static bool is_negative(const Expr *constant) {
    const Vector *value = &constant->constant;
    if (type_is_float(constant->type))
        return (value->physical == PHYSICAL_F32 ? *VALUES(value, float) : *VALUES(value, double)) <
               0;
    return vector_get_integer(value, 0) < 0;
}

static bool bind_bound(OverCalls *calls, AstBound ast, OverBound *bound, Error *err) {
    *bound = (OverBound){ast.kind, .is_unbounded = ast.kind != BOUND_CURRENT_ROW && !ast.distance};
    if (!ast.distance)
        return true;
    const Expr *distance;
    TRY(expr_bind(&calls->aggregation.arguments, ast.distance, &distance, err));
    if (distance->kind != EXPR_CONSTANT || vector_is_null(&distance->constant, 0) ||
        (!type_is_numeric(distance->type) && !type_is_interval(distance->type)) ||
        is_negative(distance))
        return FAIL_AT(
            err, ast.distance->span,
            "a frame's bound must be a constant number or interval that is not negative");
    if (calls->config.is_range)
        return bind_range_limit(calls, distance, bound, err);
    bound->distance = constant_count(distance);
    return bound->distance >= 0 ||
           FAIL_AT(err, ast.distance->span, "ROWS needs a whole number of rows");
}

static bool bind_window(OverCalls *calls, const AstWindow *window, bool uses_frame, Error *err) {
    Arena *arena = calls->aggregation.arguments.arena;
    OverConfig *config = &calls->config;
    for (size_t i = 0; i < window->partition_by.count; i++) {
        size_t column;
        TRY(bind_argument(calls, window->partition_by.items[i], &column, err));
        ARRAY_PUSH(arena, &config->partition, column);
    }
    for (size_t i = 0; i < window->order_by.count; i++) {
        const AstSortKey *ast = &window->order_by.items[i];
        SortKey key = {.descending = ast->descending, .nulls_last = ast->nulls_last};
        TRY(bind_argument(calls, ast->expr, &key.column, err));
        ARRAY_PUSH(arena, &config->order, key);
    }
    AstFrame frame = window->frame;
    if (frame.unit == FRAME_UNSAID || !uses_frame)
        frame = (AstFrame){FRAME_RANGE, {BOUND_PRECEDING}, {BOUND_CURRENT_ROW}};
    if (frame.start.kind > frame.end.kind ||
        (frame.start.kind == BOUND_FOLLOWING && !frame.start.distance) ||
        (frame.end.kind == BOUND_PRECEDING && !frame.end.distance))
        return FAIL_AT(err, window->span, "the frame starts after it ends");
    config->is_range = frame.unit == FRAME_RANGE;
    calls->has_fixed_range = true;
    return bind_bound(calls, frame.start, &config->start, err) &&
           bind_bound(calls, frame.end, &config->end, err);
}

static bool bounds_equal(const OverBound *a, const OverBound *b) {
    return a->kind == b->kind && a->is_unbounded == b->is_unbounded && a->distance == b->distance &&
           a->limit == b->limit;
}

static bool windows_equal(const OverConfig *a, const OverConfig *b) {
    bool equal = column_list_covers(&a->partition, &b->partition) &&
                 column_list_covers(&b->partition, &a->partition) &&
                 a->order.count == b->order.count && a->is_range == b->is_range &&
                 bounds_equal(&a->start, &b->start) && bounds_equal(&a->end, &b->end);
    for (size_t i = 0; equal && i < a->order.count; i++) {
        SortKey left = a->order.items[i];
        SortKey right = b->order.items[i];
        equal = left.column == right.column && left.descending == right.descending &&
                left.nulls_last == right.nulls_last;
    }
    return equal;
}

static bool bind_neighbour(OverCalls *calls, const AstExpr *ast, OverCall *call, Type *type,
                           Error *err) {
    ExprBinder *exprs = &calls->aggregation.arguments;
    ExprBuilder build = {exprs, ast->span, err};
    const Expr *args[] = {NULL, builder_integer(&build, 1), NULL};
    if (ast->args.count == 0 || ast->args.count > COUNT_OF(args))
        return FAIL_AT(err, ast->span, "%s takes a value, and perhaps an offset and a default",
                       over_function_name(call->function));
    for (size_t i = 0; i < ast->args.count; i++)
        TRY(expr_bind(exprs, ast->args.items[i], &args[i], err));
    if (!type_is_integer(args[1]->type))
        return FAIL_AT(err, args[1]->span, "the offset must be a whole number");
    *type = type_nullable(args[0]->type);
    const Expr *fallback = expr_null(exprs->arena, *type);
    if (args[2])
        fallback = builder_cast(&build, args[2], *type);
    type->not_null = args[0]->type.not_null && fallback->type.not_null;
    call->value = argument_for(calls, args[0]);
    call->fallback = argument_for(calls, fallback);
    call->distance = argument_for(calls, builder_cast(&build, args[1], type_of(TYPE_BIGINT)));
    call->constant = constant_count(args[1]);
    return !build.failed;
}

static bool bind_distribution(OverCalls *calls, const AstExpr *ast, OverCall *call, Type *type,
                              Error *err) {
    const char *name = over_function_name(call->function);
    bool is_ntile = call->function == OVER_NTILE;
    *type = type_not_null(type_of(is_ntile ? TYPE_BIGINT : TYPE_DOUBLE));
    if (ast->args.count != is_ntile)
        return FAIL_AT(err, ast->span, "%s takes %s", name,
                       is_ntile ? "one argument" : "no arguments");
    if (!is_ntile)
        return true;
    TRY(bind_argument(calls, ast->args.items[0], &call->distance, err));
    call->constant = constant_count(calls->aggregation.inputs.items[call->distance]);
    return call->constant > 0 || FAIL_AT(err, ast->span, "NTILE needs a constant, positive number");
}

static bool find_function(const AstExpr *ast, OverFunction *out, Error *err) {
    *out = OVER_AGGREGATE;
    if (is_aggregate_call(ast))
        return true;
    for (*out = OVER_LAG; *out <= OVER_NTILE; (*out)++) {
        if (!str_is(ast->text, over_function_name(*out)))
            continue;
        return (!ast->distinct && !ast->filter && ast->nulls != NULLS_IGNORED) ||
               FAIL_AT(err, ast->span, "%s takes no DISTINCT, FILTER or IGNORE NULLS",
                       over_function_name(*out));
    }
    return FAIL_AT(err, ast->span, "%.*s is not a function that OVER can apply",
                   STR_ARG(ast->text));
}

static bool bind_call(OverCalls *calls, const AstExpr *ast, OverCall call, Error *err) {
    Arena *arena = calls->aggregation.arguments.arena;
    Field result = {ast->text};
    if (call.function == OVER_AGGREGATE) {
        TRY(aggregation_add_call(&calls->aggregation, ast, &call.result, err));
        result.type = calls->aggregation.totals.results.items[call.result]->type;
    } else if (call.function == OVER_LAG || call.function == OVER_LEAD) {
        TRY(bind_neighbour(calls, ast, &call, &result.type, err));
    } else {
        TRY(bind_distribution(calls, ast, &call, &result.type, err));
    }
    ARRAY_PUSH(arena, &calls->config.calls, call);
    ARRAY_PUSH(arena, &calls->results, result);
    return true;
}

bool bind_over(const Binder *binder, ExprBinder *exprs, const AstExpr *ast, const AstWindow *window,
               const Relation **relation, Error *err) {
    OverCall call = {0};
    TRY(find_function(ast, &call.function, err));
    bool uses_frame = call.function == OVER_AGGREGATE;
    OverCalls calls = {0};
    bool joins_last = (*relation)->class == &over_calls_relation;
    if (joins_last) {
        calls = *(const OverCalls *)(*relation)->details;
        calls.aggregation.arguments = *exprs;
        OverCalls trial = {.aggregation = calls.aggregation};
        TRY(bind_window(&trial, window, uses_frame, err));
        joins_last = windows_equal(&trial.config, &calls.config);
    }
    if (!joins_last) {
        calls = (OverCalls){.aggregation = aggregation_start(*exprs)};
        TRY(bind_window(&calls, window, uses_frame, err));
    }
    TRY(bind_call(&calls, ast, call, err));
    *relation = relation_over(binder->arena, joins_last ? relation_input(*relation) : *relation,
                              calls, ast->span);
    return true;
}
