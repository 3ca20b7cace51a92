// exprs.h: what the planner's rules ask of expressions.
#pragma once

#include "expr/expr.h"

// Adds the parts of an AND, or else the condition itself. It may be NULL.
void conjuncts_add(Arena *arena, const Expr *condition, Exprs *conjuncts);
const Expr *conjuncts_join(Arena *arena, Exprs conjuncts); // NULL if there are none.

// Whether every column that it uses is in [start, end).
bool expr_stays_within(const Expr *expr, size_t start, size_t end);
// Adds the columns that it uses, unless they are listed already. It may be NULL.
void expr_list_columns(Arena *arena, const Expr *expr, ColumnList *columns);
// The column whose values it keeps apart: itself, or one behind casts that lose nothing.
bool expr_preserves_column(const Expr *expr, size_t *column);

// For an input that now has only `kept` of the columns of `schema`, in that order. NULL stays NULL.
const Expr *expr_renumber(Arena *arena, const Expr *expr, const Schema *schema,
                          const ColumnList *kept);
