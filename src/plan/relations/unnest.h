// unnest.h: each row with each element of one of its columns.
#pragma once

#include "operators/unnest.h"
#include "plan/relation.h"

const Relation *relation_unnest(Arena *arena, const Relation *input, UnnestConfig config);
