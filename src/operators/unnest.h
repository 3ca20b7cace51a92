// unnest.h: each row once for each element of its ARRAY or MAP, followed by that element's columns
// and then, if asked for, its position. A BIGINT stands for so many elements with no columns.
#pragma once

#include "runtime/operator.h"

typedef struct {
    size_t collection;
    bool keeps_empty; // A row with no elements comes once, with NULLs.
    bool with_ordinality;
} UnnestConfig;

extern const OperatorClass unnest_class;
