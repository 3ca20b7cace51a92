// call.h: the steps from a function's name to a finished call, for use within src/expr.
#pragma once

#include "expr/function.h"

// Chooses an overload, converts the arguments and runs its bind step.
MUST_USE bool call_bind(const ExprBinder *binder, Str name, Exprs args, Type returning, Span span,
                        const Expr **out, Error *err);
// Makes the call, or the constant that it folds to.
MUST_USE bool call_finish(const Binding *binding, const Expr **out, Error *err);
const Function *function_first(Str name); // The first overload; NULL if there is none.

// Returns the value of a call on constants, if it has one, and otherwise the call itself.
const Expr *expr_fold(Arena *arena, const Expr *call);
Exprs exprs_of(Arena *arena, const Expr *first, const Expr *second); // `second` may be NULL.

MUST_USE bool literal_bind(Arena *arena, const AstExpr *node, const Expr **out, Error *err);
MUST_USE bool interval_literal_bind(Arena *arena, const AstExpr *node, const Expr **out,
                                    Error *err);
