// calc.h: a filter and then a projection.
#pragma once

#include "expr/expr.h"
#include "runtime/operator.h"

typedef struct {
    const Expr *condition; // May be NULL.
    Exprs projections;
    ColumnList upsert_key; // On an upsert edge, the only outputs that a delete has.
} CalcConfig;

extern const OperatorClass calc_class;
