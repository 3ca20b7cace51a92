// explain.h: the words in which EXPLAIN describes a node. They hold no option, so no secret.
#pragma once

#include "plan/relation.h"

Str explain_expr(Arena *arena, const Expr *expr, const Schema *input);
Str explain_columns(Arena *arena, const Schema *schema);
Str explain_key(Arena *arena, const Schema *schema, const ColumnList *key);
