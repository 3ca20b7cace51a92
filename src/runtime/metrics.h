// metrics.h: numbers that operators publish. A metric belongs to its job, so it counts on through
// restarts, and any thread may read or change it until the job is freed.
#pragma once

#include <stdatomic.h>

#include "base/hash_map.h"
#include "runtime/operator.h"

typedef enum {
    METRIC_COUNTER,
    METRIC_GAUGE,
    METRIC_AGE, // Holds a time from clock_epoch_ms, and is shown as the time since.
} MetricKind;

typedef enum { METRIC_PLAIN, METRIC_MILLISECONDS } MetricUnit;

typedef struct {
    const char *name; // Flink's, where it has one.
    MetricKind kind;
    const char *doc;
    MetricUnit unit; // An age is in milliseconds whatever this says.
} MetricClass;

typedef struct Metric {
    const MetricClass *class;
    const Node *node;
    size_t instance;
    Str table; // Empty unless it is about one of several.
    _Atomic int64_t value;
    const struct Metric *next;
} Metric;

// A job's metrics. The list only grows, at its head, so readers need no lock.
typedef struct {
    HashMap *by_identity;
    _Atomic(const Metric *) latest;
} Metrics;

extern const MetricClass busy_time_metric;
extern const MetricClass blocked_time_metric;
extern const MetricClass rows_in_metric;
extern const MetricClass rows_out_metric;
extern const MetricClass state_bytes_metric;

// Finds or adds one. It takes a lock, so keep the result.
Metric *operator_metric(const Operator *self, const MetricClass *class, Str table);

int64_t metric_read(const Metric *metric); // As it is shown.

static inline void metric_add(Metric *metric, int64_t amount) {
    atomic_fetch_add_explicit(&metric->value, amount, memory_order_relaxed);
}

static inline void metric_set(Metric *metric, int64_t value) {
    atomic_store_explicit(&metric->value, value, memory_order_relaxed);
}
