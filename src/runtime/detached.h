// detached.h: operators that belong to no task, so that a command can run a part of a plan by
// hand, on its own thread. Such an operator may emit, pause, wait, and set rows aside, which drops
// them. It has no state, folder, metrics or timers, and nothing wakes it.
#pragma once

#include "runtime/operator.h"

// It lives in the arena, and emits to `next`. Its callbacks are the caller's to call.
Operator *operator_detached(Arena *arena, const OperatorClass *class, const Node *node,
                            const JobConfig *job, Operator *next);
