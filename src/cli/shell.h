// shell.h: the interactive SQL shell.
#pragma once

#include "engine/session.h"

// Before the session is made. Fails only in a build that has no shell.
MUST_USE bool shell_adapt(FrontEnd *front_end, Error *err);

// Reads and runs statements until QUIT, the end of input or SIGTERM, and then stops the jobs.
// `history_path` is NULL for the usual place.
void shell_run(Session *session, const char *history_path);
