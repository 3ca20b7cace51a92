// expand.h: each row once for each of several projections.
#pragma once

#include "operators/expand.h"
#include "plan/relation.h"

extern const RelationClass expand_relation; // Its details are an ExpandConfig.
