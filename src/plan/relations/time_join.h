// time_join.h: a join whose condition bounds two time attributes by each other, or equates windows.
#pragma once

#include "plan/relation.h"

// The regular join itself, if it is no such thing.
const Relation *join_in_time(const Planner *planner, const Relation *join);
