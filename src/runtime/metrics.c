#include "runtime/metrics.h"

#include "base/clock.h"
#include "runtime/task.h"

const MetricClass rows_in_metric = {"numRecordsIn", METRIC_COUNTER, "Rows received."};
const MetricClass rows_out_metric = {"numRecordsOut", METRIC_COUNTER, "Rows emitted."};

Metric *operator_metric(const Operator *self, const MetricClass *class, Str table) {
    uintptr_t owner[] = {(uintptr_t) class, (uintptr_t)self->node, self->instance};
    CLEANUP(buffer_free) Buffer identity = {0};
    buffer_append(&identity, owner, sizeof owner);
    buffer_append_str(&identity, table);
    Str key = buffer_str(&identity);

    CONTROL_CHANGE(self->task->control);
    Metrics *metrics = &self->task->control->metrics;
    bool added;
    MapEntry *entry =
        hash_map_obtain(metrics->by_identity, key, hash_bytes(key), sizeof(Metric), &added);
    Metric *metric = entry->value;
    if (added) {
        *metric = (Metric){.class = class,
                           .node = self->node,
                           .instance = self->instance,
                           .table = {entry->key + sizeof owner, table.len},
                           .next = metrics->latest};
        metrics->latest = metric;
    }
    return metric;
}

int64_t metric_read(const Metric *metric) {
    int64_t value = metric->value;
    if (metric->class->kind == METRIC_AGE && value != 0)
        return MAX(clock_epoch_ms() - value, 0);
    return value;
}
