#include "operators/watermark.h"

#include "expr/expr.h"

typedef struct {
    Operator base;
    int64_t emitted_ms;
} Watermark;

static bool watermark_open(Operator *base, Error *err) {
    ((Watermark *)base)->emitted_ms = INT64_MIN;
    return true;
}

static bool watermark_push(Operator *base, const Batch *input, Error *err) {
    Watermark *self = (Watermark *)base;
    CLEANUP(arena_free) Arena *scratch = arena_new();
    Evaluation evaluation = {.arena = scratch, .input = input};
    Vector times;
    TRY(expr_evaluate(&evaluation, base->node->config, batch_all_rows(input), &times, err));
    int64_t latest_ms = self->emitted_ms;
    for (size_t row = 0; row < input->rows; row++) {
        if (vector_is_null(&times, row))
            continue;
        Timestamp time = vector_get_timestamp(&times, row);
        latest_ms = MAX(latest_ms, time.seconds * 1000 + time.nanos / 1000000);
    }
    TRY(operator_emit(base, input, err));
    if (latest_ms == self->emitted_ms)
        return true;
    self->emitted_ms = latest_ms;
    return operator_emit_watermark(base, latest_ms, err);
}

const OperatorClass watermark_class = {
    .name = "Watermark",
    .size = sizeof(Watermark),
    .open = watermark_open,
    .push = watermark_push,
};
