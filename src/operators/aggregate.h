// aggregate.h: GROUP BY. Its output is the keys and then the results. It emits at most one change
// for each group that a batch touches, and in batch mode only the final rows.
#pragma once

#include "expr/expr.h"
#include "operators/accumulator.h"
#include "runtime/operator.h"

typedef struct {
    ColumnList keys; // The first columns of the input.
    ARRAY(Accumulator) accumulators;
    Schema totals; // The group's number of rows, and then a column for each accumulator.
    Exprs results; // Over `totals`.
} AggregateConfig;

extern const OperatorClass aggregate_class;
