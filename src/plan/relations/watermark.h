// watermark.h: where a table's WATERMARK is computed.
#pragma once

#include "plan/relation.h"

typedef struct {
    const Expr *expression;
} Watermark;

extern const RelationClass watermark_relation;

static inline const Watermark *watermark_of(const Relation *relation) {
    return relation->details;
}
