#include "operators/values.h"

#include "runtime/state_version.h"

enum { STATE_VERSION = 1 };

typedef struct {
    Operator base;
    uint64_t emitted;
} Values;

static bool values_restore(Operator *base, ByteReader *state, Error *err) {
    TRY(state_version_check(state, STATE_VERSION, err));
    return byte_reader_varint(state, &((Values *)base)->emitted, err);
}

static bool values_snapshot(Operator *base, uint64_t epoch, Buffer *out, Error *err) {
    const Values *self = (Values *)base;
    if (self->emitted > 0) {
        buffer_append_varint(out, STATE_VERSION);
        buffer_append_varint(out, self->emitted);
    }
    return true;
}

static bool add_row(Batch *batch, const Exprs *cells, Error *err) {
    const Batch one_row = {.arena = batch->arena, .rows = 1};
    Evaluation evaluation = {.arena = batch->arena, .input = &one_row};
    size_t row = batch_add_row(batch, ROW_INSERT);
    for (size_t i = 0; i < cells->count; i++) {
        Vector value;
        TRY(expr_evaluate(&evaluation, cells->items[i], batch_all_rows(&one_row), &value, err));
        vector_copy_value(&batch->columns[i], row, &value, 0);
        batch->repeatable &= expr_is_deterministic(cells->items[i]);
    }
    return true;
}

static bool values_poll(Operator *base, SourceProgress *progress, Error *err) {
    Values *self = (Values *)base;
    const ValuesConfig *rows = base->node->config;
    size_t count = MIN(rows->count - MIN(self->emitted, rows->count), (size_t)BATCH_ROWS);
    CLEANUP(batch_free) Batch *batch = batch_new(&base->node->schema, count);
    batch->repeatable = true;
    while (batch->rows < count)
        TRY(add_row(batch, &rows->items[self->emitted++], err));
    progress->status = self->emitted < rows->count ? SOURCE_READY : SOURCE_ENDED;
    return operator_emit(base, batch, err);
}

const OperatorClass values_class = {
    .name = "Values",
    .size = sizeof(Values),
    .restore = values_restore,
    .poll = values_poll,
    .snapshot = values_snapshot,
};
