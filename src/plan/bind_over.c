// A call with OVER, other than a ranking.
#include "plan/binder.h"

bool bind_over(const Binder *binder, ExprBinder *exprs, const AstExpr *call,
               const AstWindow *window, const Relation **relation, Error *err) {
    return FAIL_AT(err, call->span, "%.*s with OVER is not supported yet", STR_ARG(call->text));
}
