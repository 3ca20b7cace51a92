// scan.h: the rows of a table, as its source gives them.
#pragma once

#include "plan/relation.h"

typedef struct {
    SourcePlan plan;
    Schema columns;        // All that the source offers: physical ones, then metadata.
    ColumnList projection; // These two are among `columns`.
    ColumnList primary_key;
    const Expr *filter; // Over `columns`, if the source takes one. The job applies it as well.
} Scan;

extern const RelationClass scan_relation;

static inline const Scan *scan_of(const Relation *relation) {
    return relation->details;
}
