// evaluate.c: computes an expression for a selection of rows, one node at a time. Every vector has
// the input's rows, so a row keeps its number all the way up and nothing is moved in between.
#include "expr/function.h"

enum { MAX_BATCH_MIB = 1024 };

bool call_check_room(Call *call, size_t more_bytes) {
    if (arena_size(call->arena) + more_bytes > (size_t)MAX_BATCH_MIB << 20)
        return FAIL(call->err, "the results of %s exceed the limit of %d MiB for one batch of rows",
                    call->expr->function->name, MAX_BATCH_MIB);
    return true;
}

Str call_take_text(Call *call) {
    size_t len = call->buffer.len;
    if (len == 0)
        return (Str){0};
    char *copy = arena_bytes(call->arena, len);
    memcpy(copy, call->buffer.data, len);
    call->buffer.len = 0;
    return (Str){copy, len};
}

// Makes the result NULL where the argument is, and returns the other rows.
static Selection drop_nulls(const Vector *arg, Selection rows, Vector *out) {
    if (!arg->valid || (arg->constant && !vector_is_null(arg, 0)))
        return rows;
    uint32_t *kept = ARENA_ARRAY(out->arena, uint32_t, rows.count);
    size_t count = 0;
    for (size_t position = 0; position < rows.count; position++) {
        size_t row = selection_row(rows, position);
        if (!arg->constant && bitmap_get(arg->valid, row))
            kept[count++] = (uint32_t)row;
        else
            vector_set_null(out, row);
    }
    return count == rows.count ? rows : (Selection){kept, count};
}

static bool run_kernel(Evaluation *evaluation, const Expr *expr, Selection rows, Vector *out,
                       Error *err) {
    Vector *args = ARENA_ARRAY(evaluation->arena, Vector, expr->args.count);
    for (size_t index = 0; index < expr->args.count; index++)
        TRY(expr_compute(evaluation, expr->args.items[index], rows, &args[index], err));
    *out = vector_new(evaluation->arena, expr->type, evaluation->input->rows);
    if (!expr->function->sees_nulls)
        for (size_t index = 0; index < expr->args.count; index++)
            rows = drop_nulls(&args[index], rows, out);
    Call call = {
        .expr = expr,
        .evaluation = evaluation,
        .args = args,
        .arg_count = expr->args.count,
        .out = out,
        .rows = rows,
        .prepared = expr->prepared,
        .variant = expr->function->variant,
        .time_zone = expr->time_zone,
        .arena = evaluation->arena,
        .err = err,
    };
    bool succeeded = rows.count == 0 || expr->run(&call);
    buffer_free(&call.buffer);
    if (!succeeded)
        evaluation->failed_row = call.row;
    return succeeded;
}

bool expr_compute(Evaluation *evaluation, const Expr *expr, Selection rows, Vector *out,
                  Error *err) {
    if (expr->kind == EXPR_COLUMN) {
        *out = evaluation->input->columns[expr->column];
        return true;
    }
    if (expr->kind == EXPR_CONSTANT) {
        *out = expr->constant;
        return true;
    }
    bool succeeded = expr->run ? run_kernel(evaluation, expr, rows, out, err)
                               : expr->function->evaluate(evaluation, expr, rows, out, err);
    return succeeded || WITH_SPAN(err, expr->span);
}

bool expr_evaluate(Evaluation *evaluation, const Expr *expr, Selection rows, Vector *out,
                   Error *err) {
    Vector value;
    TRY(expr_compute(evaluation, expr, rows, &value, err));
    if (value.constant) {
        size_t count = evaluation->input->rows;
        Selection first_row = {ARENA_ARRAY(evaluation->arena, uint32_t, count), count};
        value.constant = false;
        value = vector_gather(evaluation->arena, &value, first_row);
    }
    *out = value;
    return true;
}

static Selection keep_true(Arena *arena, const Vector *truth, Selection rows) {
    const bool *values = truth->values;
    if (truth->constant)
        return values[0] && !vector_is_null(truth, 0) ? rows : (Selection){0};
    const uint64_t *valid = truth->valid;
    uint32_t *kept = ARENA_ARRAY(arena, uint32_t, rows.count);
    size_t count = 0;
    // Always store, and count only a match: a branch here would be guessed wrong half the time.
    for (size_t position = 0; position < rows.count; position++) {
        size_t row = selection_row(rows, position);
        kept[count] = (uint32_t)row;
        count += values[row] & (!valid || bitmap_get(valid, row));
    }
    return count == rows.count ? rows : (Selection){kept, count};
}

bool expr_select(Evaluation *evaluation, const Expr *condition, Selection rows, Selection *out,
                 Error *err) {
    if (expr_is_call(condition, "AND")) {
        for (size_t index = 0; index < condition->args.count && rows.count > 0; index++)
            TRY(expr_select(evaluation, condition->args.items[index], rows, &rows, err));
        *out = rows;
        return true;
    }
    Vector truth;
    TRY(expr_compute(evaluation, condition, rows, &truth, err));
    *out = keep_true(evaluation->arena, &truth, rows);
    return true;
}
