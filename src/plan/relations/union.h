// union.h: UNION ALL. Its inputs have the same types.
#pragma once

#include "plan/relation.h"

extern const RelationClass union_relation;
