// calc.h: a filter, and then a projection.
#pragma once

#include "plan/relation.h"

typedef struct {
    const Expr *condition; // May be NULL.
    Exprs projections;
} Calc;

extern const RelationClass calc_relation;

static inline const Calc *calc_of(const Relation *relation) {
    return relation->details;
}

// `names` has one for each projection.
const Relation *relation_calc(Arena *arena, const Relation *input, Calc calc, const Schema *names);
const Relation *relation_project(Arena *arena, const Relation *input, const ColumnList *columns);
// The input's columns, and then these.
const Relation *relation_extend(Arena *arena, const Relation *input, const Exprs *values);
// A column for each value, extending the relation by those that are not plain columns.
ColumnList relation_provide_columns(Arena *arena, const Relation **relation, const Exprs *values);
