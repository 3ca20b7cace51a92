// log.h: lines for the person who runs a job, on stderr. Any thread may log. Errors are not
// logged: they travel up in an Error. Never pass a secret.
#pragma once

#include "base/str.h"

PRINTF_LIKE(1) void log_info(const char *format, ...);    // What the job is doing.
PRINTF_LIKE(1) void log_warning(const char *format, ...); // Something went wrong; the job goes on.
// Something in the job file is not as its author may think. The same text is shown only once.
PRINTF_LIKE(1) void log_notice(const char *format, ...);
// The notice that an option, a setting or a hint is accepted but does nothing. Hide these while
// translating a job for Flink, where they may well do something.
void log_no_effect(const char *kind, Str name);
void log_hide_no_effect(void);

// `level` is "info", "warning" or "notice".
typedef void (*LogWriter)(const char *level, Str message);
void log_redirect(LogWriter writer); // Before any other thread starts.
