#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void error_set(Error *err, Span span, const char *format, ...) {
    char message[sizeof err->message]; // An argument may point into the old error.
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(err->message, message, strlen(message) + 1);
    err->span = span;
    err->retryable = false;
    err->hint[0] = '\0';
}

void error_hint(Error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->hint, sizeof err->hint, format, arguments);
    va_end(arguments);
}

void error_prefix(Error *err, const char *format, ...) {
    char context[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);

    Error joined;
    error_set(&joined, err->span, "%s: %s", context, err->message);
    memcpy(err->message, joined.message, strlen(joined.message) + 1);
}

void error_locate(Error *err, Span span) {
    if (err->span.end == 0)
        err->span = span;
}

void assertion_failed(const char *condition, const char *file, int line) {
    fprintf(stderr, "millrace: internal error at %s:%d: %s\n", file, line, condition);
    abort();
}
