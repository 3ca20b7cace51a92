#include "plan/aggregate_function.h"

#include "expr/function.h"

enum { MIN_AVERAGE_SCALE = 6 };
enum { OF_POPULATION = 0, OF_SAMPLE = 1, AS_DEVIATION = 2 };

static const Expr *accumulate(AggregateCall *call, AccumulatorKind kind, const Expr *argument) {
    return aggregate_accumulate(call, (Accumulator){kind}, argument, NULL);
}

static const Expr *exceeds(AggregateCall *call, const Expr *count, int64_t least) {
    return BUILD(&call->build, ">", count, builder_integer(&call->build, least));
}

static void add_check(AggregateCall *call, const Expr *violated, const char *message) {
    ARRAY_PUSH(call->build.binder->arena, &call->aggregation->totals.checks,
               (TotalsCheck){violated, message});
}

static const Expr *bind_plain(AggregateCall *call) {
    return accumulate(call, (AccumulatorKind)call->variant, call->args.items[0]);
}

static const Expr *bind_count(AggregateCall *call) {
    ExprBuilder *build = &call->build;
    if (call->args.count <= 1)
        return accumulate(call, ACCUMULATOR_COUNT,
                          call->args.count ? call->args.items[0] : builder_boolean(build, true));
    const Expr *row = builder_call(build, "ROW", call->args.items, call->args.count);
    const Expr *has_all = builder_boolean(build, true);
    for (size_t i = 0; i < call->args.count; i++)
        has_all = BUILD(build, "AND", has_all,
                        BUILD(build, "NOT", BUILD(build, "IS NULL", call->args.items[i])));
    return accumulate(call, ACCUMULATOR_COUNT, builder_only_if(build, has_all, row));
}

static const Expr *bind_count_distinct(AggregateCall *call) {
    return aggregate_accumulate(call, (Accumulator){ACCUMULATOR_COUNT, .distinct = true},
                                call->args.items[0], NULL);
}

// In the type in which it is added up.
static const Expr *widen(AggregateCall *call, const Expr *value, bool keeps_float) {
    Type type = value->type;
    if (type_is_integer(type))
        type = type_of(TYPE_BIGINT);
    else if (type.id == TYPE_DECIMAL)
        type = type_decimal(DECIMAL_MAX_PRECISION, type.scale);
    else if (!keeps_float)
        type = type_of(TYPE_DOUBLE);
    return builder_cast(&call->build, value, type);
}

static const Expr *sum_of(AggregateCall *call, const Expr *value) {
    const Expr *sum = accumulate(call, ACCUMULATOR_SUM, widen(call, value, true));
    return type_is_integer(value->type) ? builder_cast(&call->build, sum, value->type) : sum;
}

static const Expr *bind_sum(AggregateCall *call) {
    const Expr *sum = sum_of(call, call->args.items[0]);
    const Expr *count = accumulate(call, ACCUMULATOR_COUNT, widen(call, call->args.items[0], true));
    return builder_only_if(&call->build, exceeds(call, count, 0), sum);
}

static Type mean_type(Type type) {
    if (type.id == TYPE_DECIMAL)
        return type_decimal(DECIMAL_MAX_PRECISION, MAX(type.scale, MIN_AVERAGE_SCALE));
    return type;
}

static const Expr *bind_average(AggregateCall *call) {
    ExprBuilder *build = &call->build;
    const Expr *wide = widen(call, call->args.items[0], false);
    const Expr *sum = accumulate(call, ACCUMULATOR_SUM, wide);
    const Expr *count = accumulate(call, ACCUMULATOR_COUNT, wide);
    const Expr *mean =
        builder_cast(build, BUILD(build, "/", sum, count), mean_type(call->args.items[0]->type));
    return builder_only_if(build, exceeds(call, count, 0), mean);
}

// Flink's formula, in the types that it uses, since those decide what is cut off.
static const Expr *bind_variance(AggregateCall *call) {
    ExprBuilder *build = &call->build;
    if (call->ast->distinct)
        return builder_fail(build, "%.*s does not take DISTINCT", STR_ARG(call->ast->text));
    Type type = mean_type(call->args.items[0]->type);
    const Expr *value = builder_cast(build, call->args.items[0], type);
    const Expr *squares = sum_of(call, BUILD(build, "*", value, value));
    const Expr *sum = sum_of(call, value);
    const Expr *count = accumulate(call, ACCUMULATOR_COUNT, widen(call, value, true));
    int64_t lost = call->variant & OF_SAMPLE;
    const Expr *spread =
        BUILD(build, "-", squares, BUILD(build, "/", BUILD(build, "*", sum, sum), count));
    const Expr *result =
        BUILD(build, "/", spread, BUILD(build, "-", count, builder_integer(build, lost)));
    if (call->variant & AS_DEVIATION)
        result = BUILD(build, "SQRT", result);
    return builder_only_if(build, exceeds(call, count, lost), builder_cast(build, result, type));
}

static const Expr *bind_single_value(AggregateCall *call) {
    const Expr *rows = accumulate(call, ACCUMULATOR_COUNT, builder_boolean(&call->build, true));
    add_check(call, exceeds(call, rows, 1),
              "a subquery that stands for one value has more than one row");
    return accumulate(call, ACCUMULATOR_MIN, call->args.items[0]);
}

static const Expr *bind_list(AggregateCall *call) {
    ExprBuilder *build = &call->build;
    const Expr *separator = call->args.count > 1 ? call->args.items[1] : builder_text(build, ",");
    if (!type_is_text(call->args.items[0]->type))
        return builder_fail(build, "LISTAGG needs text, but its argument is %s",
                            type_name(build->binder->arena, call->args.items[0]->type));
    if (separator->kind != EXPR_CONSTANT || !type_is_text(separator->type))
        return builder_fail(build, "the separator of LISTAGG must be a constant string");
    return BUILD(build, "ARRAY_JOIN", accumulate(call, ACCUMULATOR_LIST, call->args.items[0]),
                 separator);
}

static const Expr *bind_array(AggregateCall *call) {
    Accumulator list = {ACCUMULATOR_LIST, .takes_nulls = call->ast->nulls != NULLS_IGNORED};
    return aggregate_accumulate(call, list, call->args.items[0], NULL);
}

static const Expr *bind_collect(AggregateCall *call) {
    ExprBuilder *build = &call->build;
    const Expr *counts = bind_plain(call);
    Vector empty = vector_new(build->binder->arena, type_not_null(counts->type), 1);
    return BUILD(build, "COALESCE", counts,
                 expr_constant(build->binder->arena, empty, build->span));
}

static bool read_fractions(AggregateCall *call, const Expr *given, Accumulator *out) {
    ExprBuilder *build = &call->build;
    Arena *arena = build->binder->arena;
    bool is_list = given->type.id == TYPE_ARRAY;
    TRY(given->kind == EXPR_CONSTANT &&
        type_is_numeric(is_list ? given->type.fields[0].type : given->type));
    given = builder_cast(build, is_list ? given : BUILD(build, "ARRAY", given),
                         type_array(arena, type_of(TYPE_DOUBLE)));
    TRY(given->kind == EXPR_CONSTANT && !vector_is_null(&given->constant, 0));
    ListSlice slice = VALUES(&given->constant, ListSlice)[0];
    const Vector *fractions = &given->constant.children[0];
    out->fractions = VALUES(fractions, double) + slice.offset;
    out->fraction_count = slice.length;
    for (size_t i = 0; i < slice.length; i++)
        TRY(!vector_is_null(fractions, slice.offset + i) && out->fractions[i] >= 0 &&
            out->fractions[i] <= 1);
    return true;
}

static const Expr *bind_percentile(AggregateCall *call) {
    ExprBuilder *build = &call->build;
    const Expr *const *args = call->args.items;
    Accumulator accumulator = {ACCUMULATOR_PERCENTILES};
    if (call->args.count < 2 || !read_fractions(call, args[1], &accumulator))
        return builder_fail(build, "PERCENTILE needs a constant from 0 to 1, or an ARRAY of them");
    const Expr *frequency = call->args.count > 2 ? args[2] : NULL;
    if (frequency && (!type_is_integer(frequency->type) || call->ast->distinct))
        return builder_fail(build,
                            "the frequency of PERCENTILE must be an integer, with no DISTINCT");
    const Expr *all = aggregate_accumulate(
        call, accumulator, builder_cast(build, args[0], type_of(TYPE_DOUBLE)), frequency);
    return args[1]->type.id == TYPE_ARRAY ? all
                                          : BUILD(build, "ITEM", all, builder_integer(build, 1));
}

// What JSON_ARRAY or JSON_OBJECT would put between its brackets for one row, or NULL for nothing.
static const Expr *json_part(AggregateCall *call, const char *function) {
    ExprBuilder *build = &call->build;
    AstExpr scalar = {.kind = AST_CALL,
                      .span = call->ast->span,
                      .text = str_from(function),
                      .args = call->ast->args};
    const Expr *whole;
    if (!expr_bind(&call->aggregation->arguments, &scalar, &whole, build->err)) {
        build->failed = true;
        return builder_text(build, "");
    }
    const Expr *two = builder_integer(build, 2);
    const Expr *inside = BUILD(build, "SUBSTRING", whole, two,
                               BUILD(build, "-", BUILD(build, "CHAR_LENGTH", whole), two));
    return BUILD(build, "NULLIF", inside, builder_text(build, ""));
}

static const Expr *json_join(AggregateCall *call, const char *open, const Expr *parts,
                             const char *close) {
    ExprBuilder *build = &call->build;
    const Expr *joined =
        BUILD(build, "COALESCE", BUILD(build, "ARRAY_JOIN", parts, builder_text(build, ",")),
              builder_text(build, ""));
    return BUILD(build, "||", BUILD(build, "||", builder_text(build, open), joined),
                 builder_text(build, close));
}

static const Expr *bind_json_array(AggregateCall *call) {
    if (call->ast->args.count != 2)
        return builder_fail(&call->build, "JSON_ARRAYAGG takes one argument");
    return json_join(call, "[", accumulate(call, ACCUMULATOR_LIST, json_part(call, "JSON_ARRAY")),
                     "]");
}

static const Expr *bind_json_object(AggregateCall *call) {
    ExprBuilder *build = &call->build;
    if (call->ast->args.count != 3)
        return builder_fail(build, "JSON_OBJECTAGG takes one key and one value");
    const Expr *member = json_part(call, "JSON_OBJECT");
    const Expr *key;
    if (build->failed ||
        !expr_bind(&call->aggregation->arguments, call->ast->args.items[1], &key, build->err)) {
        build->failed = true;
        return member;
    }
    const Expr *keys = accumulate(call, ACCUMULATOR_COUNT, key);
    const Expr *different =
        aggregate_accumulate(call, (Accumulator){ACCUMULATOR_COUNT, .distinct = true}, key, NULL);
    add_check(call, BUILD(build, ">", keys, different),
              "JSON_OBJECTAGG was given the same key twice");
    return json_join(
        call, "{", aggregate_accumulate(call, (Accumulator){ACCUMULATOR_SORTED}, member, key), "}");
}

const AggregateFunction aggregate_functions[] = {
    {"COUNT", bind_count, SIZE_MAX, .has_value_for_no_rows = true},
    {"SUM", bind_sum, 1, .needs_number = true},
    {"AVG", bind_average, 1, .needs_number = true},
    {"MIN", bind_plain, 1, .variant = ACCUMULATOR_MIN},
    {"MAX", bind_plain, 1, .variant = ACCUMULATOR_MAX},
    {"APPROX_COUNT_DISTINCT", bind_count_distinct, 1, .has_value_for_no_rows = true},
    {"ARRAY_AGG", bind_array, 1},
    {"COLLECT", bind_collect, 1, .has_value_for_no_rows = true, .variant = ACCUMULATOR_COUNTS},
    {"FIRST_VALUE", bind_plain, 1, .variant = ACCUMULATOR_FIRST},
    {"JSON_ARRAYAGG", bind_json_array, .has_value_for_no_rows = true, .binds_own_args = true},
    {"JSON_OBJECTAGG", bind_json_object, .has_value_for_no_rows = true, .binds_own_args = true},
    {"LAST_VALUE", bind_plain, 1, .variant = ACCUMULATOR_LAST},
    {"LISTAGG", bind_list, 2},
    {"PERCENTILE", bind_percentile, 3, .needs_number = true},
    {"SINGLE_VALUE", bind_single_value, 1},
    {"STDDEV", bind_variance, 1, .needs_number = true, .variant = OF_SAMPLE | AS_DEVIATION},
    {"STDDEV_POP", bind_variance, 1, .needs_number = true, .variant = OF_POPULATION | AS_DEVIATION},
    {"STDDEV_SAMP", bind_variance, 1, .needs_number = true, .variant = OF_SAMPLE | AS_DEVIATION},
    {"VARIANCE", bind_variance, 1, .needs_number = true, .variant = OF_SAMPLE},
    {"VAR_POP", bind_variance, 1, .needs_number = true, .variant = OF_POPULATION},
    {"VAR_SAMP", bind_variance, 1, .needs_number = true, .variant = OF_SAMPLE},
    {0},
};
