// fitting.h: puts rows into the shape of their target, by column name. A column that the rows lack
// is NULL, one that the target lacks is left out, and a value that does not fit becomes NULL.
#pragma once

#include "expr/expr.h"
#include "vector/table_version.h"

typedef struct {
    Arena *arena; // Holds the fitting, and keeps the target alive.
    const TableVersion *target;
    Exprs columns;
} Fitting;

// Fails if the source lacks a column of the target's key.
MUST_USE bool fitting_new(const TableVersion *source, const TableVersion *target,
                          const TimeZone *zone, Fitting **out, Error *err);
void fitting_free(Fitting **fitting);

// Fails if that leaves a key NULL, since such a row has no place.
MUST_USE bool fitting_apply(const Fitting *fitting, const Batch *input, Batch **out, Error *err);
