// time_calls.h: functions such as TUMBLE_START and CURRENT_WATERMARK, whose value an operator
// supplies. Each call stands for a column of the scope that no name can reach.
#pragma once

#include "plan/scope.h"

MUST_USE bool time_call_declare(ExprBinder *binder, const AstExpr *call, const Expr *column,
                                Scope *scope, Error *err);
// Leaves *out alone for a node that is no such call.
MUST_USE bool time_call_resolve(ExprBinder *binder, const Scope *scope, const AstExpr *node,
                                const Expr **out, Error *err);
