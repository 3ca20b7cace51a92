// aggregate_call.h: the aggregate functions, each written as an expression over accumulators.
#pragma once

#include "operators/aggregate.h"

// An aggregation while its calls are being bound.
typedef struct {
    ExprBinder arguments; // Over the rows that are grouped.
    Exprs inputs;         // What the operator is fed: the keys, then the arguments.
    AggregateConfig config;
    StrList result_names; // For EXPLAIN.
} Aggregation;

StrList aggregate_function_names(Arena *arena); // Of those that are built.
bool is_aggregate_call(const AstExpr *node);
bool contains_aggregate_call(const AstExpr *node);

// Adds the call's result unless an equal one is there, and says which it is.
MUST_USE bool aggregation_add_call(Aggregation *aggregation, const AstExpr *call, size_t *result,
                                   Error *err);
