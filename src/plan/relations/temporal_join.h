// temporal_join.h: each row with the version that a table had of its key at the row's event time.
#pragma once

#include "plan/relations/join.h"

// `join` is INNER or LEFT, and `time` is a column of `left`.
const Relation *relation_temporal_join(Arena *arena, const Relation *left, const Relation *versions,
                                       Join join, size_t time, Span span);
