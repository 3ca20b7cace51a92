// sweep.h: lets a source that has missed part of its log remove, from the job's targets, the rows
// that it no longer has. The engine supplies the means, since it takes the whole plan to tell.
#pragma once

#include "runtime/operator.h"

// False, with the reason, unless each row of the source's targets can be traced back by its key,
// and no other job writes them. It may block.
MUST_USE bool operator_can_sweep(const Operator *source, Error *err);

typedef bool (*TableChooser)(void *context, Str database, Str table);

// Deletes from those tables' targets the rows that no source table now yields. It blocks, on any
// thread, and leaves `completed` false if it gave up because the job is stopping or cancelled.
MUST_USE bool operator_sweep(const Operator *source, TableChooser wants, void *context,
                             bool *completed, Error *err);

// The rest is for whoever supplies the means.
typedef struct {
    const Graph *graph;
    const Operator *source;
    TableChooser wants;
    void *context;
} SweepRequest;

bool operator_is_ending(const Operator *self);

struct Sweeper {
    MUST_USE bool (*can_sweep)(const Graph *graph, const Operator *source, Error *err);
    MUST_USE bool (*sweep)(const SweepRequest *request, bool *completed, Error *err);
};
