// physical.h: from relations to the nodes of a job. It gives each edge the cheapest changelog that
// its consumer allows, and each node its parallelism and state id.
#pragma once

#include "base/hash_map.h"
#include "plan/binder.h"

// Adds the output's nodes to the graph. `twins` starts empty, and is the same for all of a job.
MUST_USE bool physical_plan(Arena *arena, const Output *output, HashMap *twins, Graph *graph,
                            Error *err);
