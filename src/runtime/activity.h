// activity.h: where a task's time goes. Each stretch is charged to the operator that is running,
// as work or as back-pressure. This header is private to the runtime.
#pragma once

#include "runtime/metrics.h"

typedef enum { SPENT_BUSY, SPENT_BLOCKED, SPENT_KINDS } TimeSpent;

// An operator's account.
typedef struct {
    Metric *totals[SPENT_KINDS];
    uint64_t uncounted_ns[SPENT_KINDS];
} TimeSheet;

// A task's. Other threads may read it, for a rough idea.
typedef struct {
    _Atomic(Operator *) running; // NULL between callbacks.
    _Atomic TimeSpent kind;
    _Atomic uint64_t since_ns;
} Activity;

void time_sheet_init(TimeSheet *sheet, const Operator *owner);

// These are for the calling thread, and do nothing unless it has adopted a task's activity.
void activity_adopt(Activity *activity);
Operator *activity_switch(Operator *next); // Returns the one that was running.
void activity_spend(TimeSpent kind);       // From now on.
