// time_bounds.h: reads an interval of time out of a join's condition.
#pragma once

#include "plan/relations/join.h"

// False unless it is a constant interval of days to seconds, and within 10,000 years.
bool expr_constant_duration(const Expr *expr, int64_t *out_ms);

typedef struct {
    size_t times[SIDE_COUNT]; // Each among the columns of its own side.
    bool by_clock;
    int64_t least_ms; // Of the right time less the left, both included.
    int64_t most_ms;
    Exprs other_conjuncts; // Those that the bounds do not settle.
} TimeBounds;

// False unless a time attribute of each side is bounded by the other's in both directions.
bool time_bounds_find(Arena *arena, const Relation *join, TimeBounds *out);
