// time_rules.h: finds the parts of a query that time bounds, and gives them the operators that can
// forget. An aggregate, join or top-N over windows is written like any other, so this is a rule and
// not a matter of binding. It also keeps only the watermarks that something waits for.
#pragma once

#include "plan/relation.h"

// For a simplified relation that has not been pruned.
MUST_USE bool time_rules_apply(const Planner *planner, bool sink_uses_watermarks,
                               const Relation **relation, Error *err);
