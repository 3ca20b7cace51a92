// layout.h: cuts a graph into tasks, and joins them by channels.
#pragma once

#include "runtime/task.h"

typedef ARRAY(Task *) Tasks;

// Consumers come before their inputs. The caller frees the tasks, even after a failure.
MUST_USE bool layout_make(Control *control, Arena *arena, Tasks *out, Error *err);
