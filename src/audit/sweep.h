// sweep.h: the means for runtime/sweep.h.
#pragma once

#include "runtime/sweep.h"

extern const Sweeper target_sweeper;
// For a job that writes a table which another job of its script writes too. It refuses.
extern const Sweeper shared_target_sweeper;
