// handover.h: lets a job that was stopped here go on in Apache Flink. Flink cannot read our
// checkpoints, so the job's only state must be where its sources stand.
#pragma once

#include "plan/planner.h"
#include "runtime/job.h"

// Changes the options of each source's reference, so that it starts where the graph's checkpoint
// ends. A job that has no checkpoint stays as it is.
MUST_USE bool handover_apply(Arena *arena, CheckpointFolders *folders, const Graph *graph,
                             TableReferences *references, Error *err);
