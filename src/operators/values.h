// values.h: the source of rows that are written in the query.
#pragma once

#include "expr/expr.h"
#include "runtime/operator.h"

typedef ARRAY(Exprs) ValuesConfig; // The rows.

extern const OperatorClass values_class;
