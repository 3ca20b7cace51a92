// signals.h: turns SIGINT and SIGTERM into calls on an ordinary thread.
#pragma once

#include <stdbool.h>

// Call it before any other thread starts, so that all of them leave these signals alone.
// If `forceful`, a process that outlives a second signal by more than a moment is ended.
void signals_watch(void (*handle)(int number, void *context), void *context, bool forceful);
void signals_unwatch(void); // After it returns, the handler is not called again.

int signals_exit_status(void); // 128 plus the first signal that came.
