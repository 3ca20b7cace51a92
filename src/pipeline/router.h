// router.h: the operator that turns source tables into target tables. It follows the routes, merges
// shards, decides what each schema change does to a target, and fits the rows to it.
//
// Its state is each target's shape, as of the same cut as the source's position. So a replayed
// change gives the very steps that it gave before, and the sink takes a step only once it is
// durable.
#pragma once

#include "pipeline/evolution.h"
#include "pipeline/route.h"
#include "runtime/operator.h"

typedef struct {
    Routes routes;
    SchemaPolicy policy;
} RouterConfig;

extern const OperatorClass router_class;
