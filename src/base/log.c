#include "base/log.h"

#include <pthread.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/hash_map.h"

static pthread_mutex_t notices_lock = PTHREAD_MUTEX_INITIALIZER;
static HashMap *notices_shown;
static bool hides_no_effect;

static bool is_first_showing(Str line) {
    bool added;
    pthread_mutex_lock(&notices_lock);
    if (!notices_shown)
        notices_shown = hash_map_new();
    hash_map_obtain(notices_shown, line, hash_bytes(line), 0, &added);
    pthread_mutex_unlock(&notices_lock);
    return added;
}

static void write_to_stderr(const char *level, Str message) {
    fprintf(stderr, "%s: %.*s\n", level, STR_ARG(message));
}

static LogWriter log_writer = write_to_stderr;

void log_redirect(LogWriter writer) {
    log_writer = writer;
}

static void write_line(const char *level, bool once, const char *format, va_list arguments) {
    CLEANUP(buffer_free) Buffer message = {0};
    buffer_vprintf(&message, format, arguments);
    if (!once || is_first_showing(buffer_str(&message)))
        log_writer(level, buffer_str(&message));
}

void log_info(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line("info", false, format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line("warning", false, format, arguments);
    va_end(arguments);
}

void log_notice(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line("notice", true, format, arguments);
    va_end(arguments);
}

void log_no_effect(const char *kind, Str name) {
    if (!hides_no_effect)
        log_notice("%s \"%.*s\" has no effect in Millrace", kind, STR_ARG(name));
}

void log_hide_no_effect(void) {
    hides_no_effect = true;
}
