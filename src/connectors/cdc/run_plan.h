// run_plan.h: what one run of a source has to do, from its options or its checkpoint, and from what
// the server has now.
#pragma once

#include "connectors/cdc/schema_history.h"
#include "connectors/cdc/source_state.h"

// Start with only the first three members set.
typedef struct {
    Arena *arena;
    const SourceState *restored; // NULL at the job's first start.
    bool uses_log;

    LogPosition position;
    LogPosition replay_from;
    LogMark bound;
    SchemaHistory *history; // The caller frees it, even after a failure.
    RangeKeys unread;
    Str frontier;
} RunPlan;

MUST_USE bool run_plan_make(CdcSession *session, RunPlan *plan, Error *err);
