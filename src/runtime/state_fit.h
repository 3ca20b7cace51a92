// state_fit.h: pairs the nodes of a job, which may have been edited, with those of its checkpoint.
#pragma once

#include "runtime/graph.h"
#include "state/store.h"

// Whether the checkpoint has a node whose state means the same.
bool state_fit_knows(const StoreSummary *stored, const Node *node);

// Gives each node the id of its stored state, or an unused one, and lists them all. Refuses a job
// that would run on state that is not its own, lack state that it needs, or leave state behind.
MUST_USE bool state_fit(Arena *arena, const StoreSummary *stored, const Graph *graph,
                        StoredNodes *out, Error *err);

// Says for each piece of state whether it is kept, and if not why. Returns whether the job fits.
bool state_fit_explain(const StoreSummary *stored, const Graph *graph, Buffer *out);
