// operator_tables.h: how a stateful operator gets its keyed tables.
#pragma once

#include "runtime/operator.h"
#include "state/keyed_table.h"

// Call it from `open`, for the same tables in the same order in every release. The table comes
// restored with the instance's key groups; the runtime checkpoints, expires and frees it. Unless
// the node has one instance, the table's key must be the node's distribution key.
MUST_USE bool operator_open_table(Operator *self, KeyedTableConfig config, KeyedTable **out,
                                  Error *err);
