// watermark.h: follows each batch with the greatest value of a table's WATERMARK expression so far.
// Its config is that Expr.
#pragma once

#include "runtime/operator.h"

extern const OperatorClass watermark_class;
