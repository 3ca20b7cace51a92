// accumulator.h: the few running values from which aggregates are computed. The planner writes
// each aggregate as an expression over them: AVG is a SUM divided by a COUNT.
#pragma once

#include "state/ordered_table.h"
#include "vector/packed_row.h"

typedef enum {
    ACCUMULATOR_COUNT, // Of values that are not NULL.
    ACCUMULATOR_SUM,   // 0 at first, and NULL once a DECIMAL has overflowed.
    ACCUMULATOR_MIN,
    ACCUMULATOR_MAX,
} AccumulatorKind;

typedef struct {
    AccumulatorKind kind;
    size_t argument; // An input column. Except for COUNT, the accumulator has its type.
    bool distinct;
} Accumulator;

// What a batch does to its groups.
typedef struct {
    const Batch *input;
    PackedKeys keys;
    DistinctKeys groups;
    const int8_t *weights; // For each row: 1, -1 for a retraction, or 0 if it is ignored.
} GroupedRows;

// Whether it must remember each of a group's values, and how often it has come.
bool accumulator_keeps_values(const Accumulator *accumulator, bool input_retracts);

void accumulator_start(const Accumulator *accumulator, Vector *totals, size_t group);
// `totals` has a row for each group, and may come to share text with the input. `values` is NULL
// unless the accumulator keeps values.
MUST_USE bool accumulator_update(const Accumulator *accumulator, const GroupedRows *rows,
                                 OrderedTable *values, Vector *totals, Error *err);
