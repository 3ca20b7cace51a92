// aggregate_function.h: the aggregate functions, each written as an expression over accumulators.
#pragma once

#include "plan/aggregate_call.h"
#include "plan/expr_builder.h"

typedef struct {
    Aggregation *aggregation;
    ExprBuilder build;
    const AstExpr *ast;
    Exprs args;         // None for COUNT(*).
    const Expr *filter; // May be NULL.
    int variant;
} AggregateCall;

typedef struct {
    const char *name;
    const Expr *(*bind)(AggregateCall *call); // Its faults go to call->build.
    size_t most_args;
    bool needs_number;
    bool has_value_for_no_rows;
    bool binds_own_args;
    int variant;
} AggregateFunction;

extern const AggregateFunction aggregate_functions[]; // Ends with one that has no name.

// The total of an accumulator with the call's DISTINCT and FILTER. `second` may be NULL.
const Expr *aggregate_accumulate(AggregateCall *call, Accumulator wanted, const Expr *argument,
                                 const Expr *second);
