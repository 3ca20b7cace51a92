// window_aggregate.h: a GROUP BY that has the bounds of a window among its keys.
#pragma once

#include "plan/relation.h"

// The aggregate itself, if it is no such thing.
const Relation *aggregate_in_windows(const Planner *planner, const Relation *aggregate);
