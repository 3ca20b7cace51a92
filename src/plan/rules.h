// rules.h: rewrites that keep a relation's rows and columns, and make it cheaper.
#pragma once

#include "plan/relation.h"

// Fuses neighbouring calcs, moves filters before lookups, and turns constant queries into VALUES.
const Relation *rules_simplify(Arena *arena, const Relation *relation);
// Drops the columns that nothing uses, all the way down, so that sources need not decode them.
const Relation *rules_prune_columns(Arena *arena, const Relation *relation,
                                    const JobConfig *config);
