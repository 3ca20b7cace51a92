#include "operators/expand.h"

static bool emit_projection(Operator *self, const Batch *input, const Exprs *projection,
                            Error *err) {
    CLEANUP(batch_free) Batch *output = batch_derive(input, projection->count);
    Evaluation evaluation = {.arena = output->arena, .input = input};
    for (size_t i = 0; i < projection->count; i++)
        TRY(expr_evaluate(&evaluation, projection->items[i], batch_all_rows(input),
                          &output->columns[i], err));
    return operator_emit(self, output, err);
}

static bool expand_push(Operator *self, const Batch *input, Error *err) {
    const ExpandConfig *config = self->node->config;
    for (size_t i = 0; i < config->count; i++)
        TRY(emit_projection(self, input, &config->items[i], err));
    return true;
}

const OperatorClass expand_class = {
    .name = "Expand", .size = sizeof(Operator), .push = expand_push};
