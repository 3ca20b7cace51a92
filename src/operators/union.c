#include "operators/union.h"

const OperatorClass union_class = {
    .name = "Union",
    .size = sizeof(Operator),
    .push = operator_emit,
};
