// prune.h: drops the columns that nothing uses, all the way down, so that sources need not decode
// them and state need not hold them.
#pragma once

#include "plan/relation.h"

// The same rows with just the `wanted` columns, which are in rising order.
const Relation *relation_prune(const Planner *planner, const Relation *relation,
                               const ColumnList *wanted);
const Relation *relation_prune_below(const Planner *planner,
                                     const Relation *relation); // Wants all.

// For a class's `prune`: a copy with only those columns, whose inputs and details are still to fit.
Relation *prune_copy(const Planner *planner, const Relation *relation, const ColumnList *kept);
// For a relation that had to keep more than was wanted.
const Relation *prune_extra(const Planner *planner, const Relation *relation,
                            const ColumnList *kept, const ColumnList *wanted);
