// shell.h: the interactive SQL shell.
#pragma once

#include "engine/session.h"

void shell_adapt(FrontEnd *front_end); // Before the session is made.

// Reads and runs statements until QUIT, the end of input or SIGTERM, and then stops the jobs.
// `history_path` is NULL for the usual place.
void shell_run(Session *session, const char *history_path);
