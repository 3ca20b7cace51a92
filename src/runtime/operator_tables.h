// operator_tables.h: how a stateful operator gets its tables.
//
// Call these from `open`, for the same tables in the same order in every release. A table comes
// restored with the instance's key groups; the runtime checkpoints, expires, spills and frees it.
// Unless the node has one instance, a key's group must be that of the node's distribution key.
#pragma once

#include "runtime/operator.h"
#include "state/keyed_table.h"
#include "state/ordered_table.h"
#include "state/timer_table.h"

MUST_USE bool operator_open_keyed(Operator *self, StateExpiry expiry, KeyedTable **out, Error *err);
MUST_USE bool operator_open_ordered(Operator *self, StateExpiry expiry, OrderedTable **out,
                                    Error *err);
MUST_USE bool operator_open_timers(Operator *self, TimerTable **out, Error *err);
