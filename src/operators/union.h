// union.h: UNION ALL. Its task's inbox does the merging.
#pragma once

#include "runtime/operator.h"

extern const OperatorClass union_class;
