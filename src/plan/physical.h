// physical.h: from relations to the nodes of a job. It gives each edge the cheapest changelog that
// its consumer allows, and each node its parallelism and state id.
#pragma once

#include "plan/binder.h"

typedef ARRAY(uint64_t) StateIds;

// `taken` holds the ids of the job's other nodes, and gains these.
MUST_USE bool physical_plan(Arena *arena, const JobConfig *config, const Output *output,
                            StateIds *taken, const Node **out, Error *err);
