// values.h: rows that the query spells out.
#pragma once

#include "operators/values.h"
#include "plan/relation.h"

extern const RelationClass values_relation;

static inline const ValuesConfig *values_of(const Relation *relation) {
    return relation->details;
}

// For a rule that has found a relation's rows to be these.
void relation_become_values(Arena *arena, Relation *relation, ValuesConfig rows);
