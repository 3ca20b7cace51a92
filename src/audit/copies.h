// copies.h: which source tables a job's plans copy to which target table. All of it lives in the
// arena.
#pragma once

#include "audit/chain.h"
#include "connectors/cdc/survey.h"
#include "pipeline/route.h"

// One way by which rows come to a target.
typedef struct {
    const JobConfig *job;
    Path path;
    CdcSurvey *survey; // These two are for a CDC source.
    TableNames tables;
} Inflow;

typedef struct {
    Str label;
    TargetName routed; // In a pipeline.
    ARRAY(Inflow) flows;
} Copy;

typedef ARRAY(Copy *) Copies;
typedef ARRAY(Path) Paths;

static inline const Node *flow_source(const Inflow *flow) {
    return flow->path.items[0];
}

static inline const Node *flow_sink(const Inflow *flow) {
    return flow->path.items[flow->path.count - 1];
}

Paths paths_of_graph(Arena *arena, const Graph *graph);

// Asks the CDC sources' servers for their tables. A sink that is no database gets a copy too.
MUST_USE bool copies_find(Arena *arena, const Graph *const *graphs, size_t count, Copies *out,
                          Error *err);
// A target that both `job` and another of the graphs write; or NULL.
MUST_USE bool copies_find_shared(Arena *arena, const Graph *const *graphs, size_t count,
                                 const JobConfig *job, const Copy **out, Error *err);
