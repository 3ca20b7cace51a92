#include "cli/output.h"

#include <errno.h>
#include <stdio.h>

#include "cli/console.h"

const ResultFormat *output_find_format(Str name) {
    static const ResultFormat *const formats[] = {&output_table, &output_csv, &output_json};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (str_is_nocase(name, formats[i]->name))
            return formats[i];
    return NULL;
}

// Through stdio, whose lock keeps the rows of jobs that print at once from mixing.
static OutputStatus write_stdout(Str bytes, Error *err) {
    if (console_is_screen(STDOUT_FILENO))
        console_show_progress((Str){0}); // It comes back below these lines.
    flockfile(stdout);
    bool written = fwrite(bytes.data, 1, bytes.len, stdout) == bytes.len && fflush(stdout) == 0;
    int cause = errno;
    funlockfile(stdout);
    if (written)
        return OUTPUT_WRITTEN;
    if (cause == EPIPE)
        return OUTPUT_CLOSED;
    error_set(err, (Span){0}, "cannot write to standard output: %s", strerror(cause));
    return OUTPUT_FAILED;
}

FrontEnd output_front_end(const ResultFormat *format) {
    return (FrontEnd){.format = format,
                      .write = write_stdout,
                      .report = console_report,
                      .say = console_say,
                      .show_progress =
                          console_is_screen(STDERR_FILENO) ? console_show_progress : NULL};
}
