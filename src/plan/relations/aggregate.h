// aggregate.h: GROUP BY. Its input starts with the keys, and its output is the keys and the
// results.
#pragma once

#include "operators/aggregate.h"
#include "plan/relation.h"

extern const RelationClass aggregate_relation;

static inline const AggregateConfig *aggregate_of(const Relation *relation) {
    return relation->details;
}
