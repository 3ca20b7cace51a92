#include "base/log.h"

#include <pthread.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/hash_map.h"

static pthread_mutex_t notices_lock = PTHREAD_MUTEX_INITIALIZER;
static HashMap *notices_shown;

static bool is_first_showing(Str line) {
    bool added;
    pthread_mutex_lock(&notices_lock);
    if (!notices_shown)
        notices_shown = hash_map_new();
    hash_map_obtain(notices_shown, line, hash_bytes(line), 0, &added);
    pthread_mutex_unlock(&notices_lock);
    return added;
}

static void write_line(const char *level, bool once, const char *format, va_list arguments) {
    CLEANUP(buffer_free) Buffer line = {0};
    buffer_append_text(&line, level);
    buffer_vprintf(&line, format, arguments);
    buffer_append_char(&line, '\n');
    if (!once || is_first_showing(buffer_str(&line)))
        fwrite(line.data, 1, line.len, stderr); // One write, so that threads do not mix lines.
}

void log_info(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line("info: ", false, format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line("warning: ", false, format, arguments);
    va_end(arguments);
}

void log_notice(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line("notice: ", true, format, arguments);
    va_end(arguments);
}
