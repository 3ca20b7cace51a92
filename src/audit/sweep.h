// sweep.h: the means for runtime/sweep.h. A sweep would take another job's rows for deleted ones,
// so it first consults the roster of its session's jobs.
#pragma once

#include "runtime/sweep.h"

typedef struct Roster Roster;

// All four are for the arena's thread. The roster lives in the arena, and must outlive the jobs.
Roster *roster_new(Arena *arena);
void roster_add(Roster *roster, Arena *of_graph, const Graph *graph);
void roster_complete(Roster *roster); // No more jobs will start.
// For one job. If it `waits`, its sweeps begin only once the roster is complete.
const Sweeper *roster_sweeper(Roster *roster, bool waits);
