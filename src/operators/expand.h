// expand.h: each row once for each of several projections, as GROUPING SETS needs it.
#pragma once

#include "expr/expr.h"
#include "runtime/operator.h"

typedef ARRAY(Exprs) ExpandConfig;

extern const OperatorClass expand_class;
