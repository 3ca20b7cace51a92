#include "plan/time_bounds.h"

#include "expr/functions/time_unit.h"
#include "plan/exprs.h"

enum { MILLISECOND_DIGITS = 3 };
static const int64_t longest_ms = INT64_C(10000) * 366 * 24 * 60 * 60 * 1000;

// A time column, moved by a constant.
typedef struct {
    size_t column;
    int64_t offset_ms;
} ShiftedTime;

// Two times that a conjunct compares: `left + least_ms <= right <= left + most_ms`.
typedef struct {
    size_t left;
    size_t right;
    int64_t least_ms;
    int64_t most_ms;
    bool is_exact;
} Comparison;

bool expr_constant_duration(const Expr *expr, int64_t *out_ms) {
    if (expr->kind != EXPR_CONSTANT || expr->type.id != TYPE_INTERVAL_MILLIS ||
        vector_is_null(&expr->constant, 0))
        return false;
    *out_ms = *VALUES(&expr->constant, int64_t);
    return *out_ms >= -longest_ms && *out_ms <= longest_ms;
}

// What a TIMESTAMPADD adds, if that is always the same number of milliseconds.
static bool read_added_units(const Expr *call, int64_t *out_ms) {
    const TimeUnit *unit = call->prepared;
    const Expr *count = call->args.items[1];
    if (unit->id < UNIT_MILLISECOND || unit->id > UNIT_WEEK || count->kind != EXPR_CONSTANT ||
        vector_is_null(&count->constant, 0))
        return false;
    Int128 added_ms = vector_get_integer(&count->constant, 0) * (unit->nanos / NANOS_PER_MILLI);
    *out_ms = (int64_t)added_ms;
    return added_ms >= -longest_ms && added_ms <= longest_ms;
}

static bool read_shifted(const Expr *expr, ShiftedTime *out) {
    if (expr->kind == EXPR_COLUMN) {
        *out = (ShiftedTime){expr->column};
        return type_is_timestamp(expr->type);
    }
    const Expr *const *args = expr->args.items;
    if (expr_is_call(expr, "CAST"))
        return expr->type.id == args[0]->type.id &&
               expr->type.precision >= args[0]->type.precision && read_shifted(args[0], out);
    int64_t shift_ms;
    if (expr_is_call(expr, "TIMESTAMPADD")) {
        TRY(read_added_units(expr, &shift_ms) && read_shifted(args[2], out));
        out->offset_ms += shift_ms;
        return true;
    }
    bool adds = expr_is_call(expr, "+");
    if ((!adds && !expr_is_call(expr, "-")) || expr->args.count != 2)
        return false;
    bool interval_first = adds && args[0]->kind == EXPR_CONSTANT;
    if (!expr_constant_duration(args[!interval_first], &shift_ms) ||
        expr->type.precision < MILLISECOND_DIGITS || !read_shifted(args[interval_first], out))
        return false;
    out->offset_ms += adds ? shift_ms : -shift_ms;
    return true;
}

static TimeKind kind_of(const Relation *join, size_t column) {
    const Relation *left = join->inputs.items[LEFT_SIDE];
    if (column < left->schema.count)
        return relation_time_attribute(left, column).kind;
    return relation_time_attribute(join->inputs.items[RIGHT_SIDE], column - left->schema.count)
        .kind;
}

// Of `low <= high`, or with `is_strict` of `low < high`.
static bool read_order(const Relation *join, const Expr *low, const Expr *high, bool is_strict,
                       Comparison *out) {
    ShiftedTime a;
    ShiftedTime b;
    size_t left_count = join->inputs.items[LEFT_SIDE]->schema.count;
    if (!read_shifted(low, &a) || !read_shifted(high, &b) ||
        (a.column < left_count) == (b.column < left_count))
        return false;
    TimeKind kind = kind_of(join, a.column);
    if ((kind != TIME_EVENT && kind != TIME_CLOCK) || kind_of(join, b.column) != kind)
        return false;
    bool is_exact = MAX(low->type.precision, high->type.precision) <= MILLISECOND_DIGITS;
    int64_t gap_ms = a.offset_ms - b.offset_ms + (is_strict && is_exact);
    if (a.column < left_count)
        *out = (Comparison){a.column, b.column, gap_ms, INT64_MAX, is_exact};
    else
        *out = (Comparison){b.column, a.column, INT64_MIN, -gap_ms, is_exact};
    return true;
}

static bool narrow(Comparison *range, const Comparison *by) {
    if (range->left != by->left || range->right != by->right)
        return false;
    range->least_ms = MAX(range->least_ms, by->least_ms);
    range->most_ms = MIN(range->most_ms, by->most_ms);
    range->is_exact &= by->is_exact;
    return true;
}

static bool read_comparison(const Relation *join, const Expr *conjunct, Comparison *out) {
    const Expr *const *args = conjunct->args.items;
    Comparison second;
    if (expr_is_call(conjunct, "<") || expr_is_call(conjunct, "<="))
        return read_order(join, args[0], args[1], expr_is_call(conjunct, "<"), out);
    if (expr_is_call(conjunct, ">") || expr_is_call(conjunct, ">="))
        return read_order(join, args[1], args[0], expr_is_call(conjunct, ">"), out);
    if (expr_is_call(conjunct, "="))
        return read_order(join, args[0], args[1], false, out) &&
               read_order(join, args[1], args[0], false, &second) && narrow(out, &second);
    return expr_is_call(conjunct, "BETWEEN") && read_order(join, args[1], args[0], false, out) &&
           read_order(join, args[0], args[2], false, &second) && narrow(out, &second);
}

bool time_bounds_find(Arena *arena, const Relation *join, TimeBounds *out) {
    const Exprs *conjuncts = &join_of(join)->conjuncts;
    for (size_t first = 0; first < conjuncts->count; first++) {
        Comparison range;
        if (!read_comparison(join, conjuncts->items[first], &range))
            continue;
        Exprs others = {0};
        for (size_t i = 0; i < conjuncts->count; i++) {
            Comparison own;
            if (!read_comparison(join, conjuncts->items[i], &own) || !narrow(&range, &own) ||
                !own.is_exact)
                ARRAY_PUSH(arena, &others, conjuncts->items[i]);
        }
        if (range.least_ms == INT64_MIN || range.most_ms == INT64_MAX)
            continue;
        size_t left_count = join->inputs.items[LEFT_SIDE]->schema.count;
        *out = (TimeBounds){{range.left, range.right - left_count},
                            kind_of(join, range.left) == TIME_CLOCK,
                            range.least_ms,
                            range.most_ms,
                            others};
        return true;
    }
    return false;
}
