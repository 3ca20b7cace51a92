#include "runtime/activity.h"

#include "runtime/task.h"

enum { NS_PER_MS = 1000000 };

const MetricClass busy_time_metric = {"accumulateBusyTimeMs", METRIC_COUNTER,
                                      "Time spent in the operator itself.", METRIC_MILLISECONDS};
const MetricClass blocked_time_metric = {
    "accumulateBackPressuredTimeMs", METRIC_COUNTER,
    "Time spent waiting for room downstream, or for work in flight.", METRIC_MILLISECONDS};

static _Thread_local Activity *own;

void time_sheet_init(TimeSheet *sheet, const Operator *owner) {
    sheet->totals[SPENT_BUSY] = operator_metric(owner, &busy_time_metric, (Str){0});
    sheet->totals[SPENT_BLOCKED] = operator_metric(owner, &blocked_time_metric, (Str){0});
}

void activity_adopt(Activity *activity) {
    own = activity;
}

static void charge(void) {
    uint64_t now_ns = uv_hrtime();
    uint64_t spent_ns = now_ns - own->since_ns;
    atomic_store_explicit(&own->since_ns, now_ns, memory_order_relaxed);
    const Operator *running = own->running;
    if (!running)
        return;
    TimeSheet *sheet = &running->link->time_sheet;
    uint64_t *uncounted_ns = &sheet->uncounted_ns[own->kind];
    *uncounted_ns += spent_ns;
    if (*uncounted_ns >= NS_PER_MS)
        metric_add(sheet->totals[own->kind], (int64_t)(*uncounted_ns / NS_PER_MS));
    *uncounted_ns %= NS_PER_MS;
}

Operator *activity_switch(Operator *next) {
    if (!own)
        return NULL;
    charge();
    Operator *last = own->running;
    atomic_store_explicit(&own->running, next, memory_order_release);
    return last;
}

void activity_spend(TimeSpent kind) {
    if (!own)
        return;
    charge();
    own->kind = kind;
}
