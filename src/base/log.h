// log.h: lines for the person who runs a job, on stderr. Any thread may log. Errors are not
// logged: they travel up in an Error. Never pass a secret.
#pragma once

#include "base/str.h"

PRINTF_LIKE(1) void log_info(const char *format, ...);    // What the job is doing.
PRINTF_LIKE(1) void log_warning(const char *format, ...); // Something went wrong; the job goes on.
// Something in the job file is not as its author may think. The same text is shown only once.
PRINTF_LIKE(1) void log_notice(const char *format, ...);

// `level` is "info", "warning" or "notice".
typedef void (*LogWriter)(const char *level, Str message);
void log_redirect(LogWriter writer); // Before any other thread starts.
