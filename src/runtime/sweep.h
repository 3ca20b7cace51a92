// sweep.h: lets a source that has missed part of its log remove, from the job's targets, the rows
// that it no longer has. The engine supplies the means, since it takes the whole plan to tell.
#pragma once

#include "runtime/operator.h"

// False, with the reason, unless each row of the source's targets can be traced back by its key.
MUST_USE bool operator_can_sweep(const Operator *source, Error *err);
// Deletes from that table's targets the rows that no source table now yields. It blocks, on any
// thread, and leaves `completed` false if it gave up because the job is stopping or cancelled.
MUST_USE bool operator_sweep(const Operator *source, Str database, Str table, bool *completed,
                             Error *err);

typedef struct {
    const Graph *graph;
    const Node *source;
    Str database;
    Str table;
    bool (*gives_up)(void *context);
    void *context;
} SweepRequest;

struct Sweeper {
    MUST_USE bool (*can_sweep)(const Graph *graph, const Node *source, Error *err);
    MUST_USE bool (*sweep)(const SweepRequest *request, bool *completed, Error *err);
};
