#include "runtime/checkup.h"

static void add(Checkup *checkup, bool is_fault, const Error *err) {
    Arena *arena = checkup->arena;
    ARRAY_PUSH(arena, &checkup->findings,
               (Finding){is_fault, checkup->subject, str_copy(arena, str_from(err->message)),
                         str_copy(arena, str_from(err->hint))});
}

void checkup_fault(Checkup *checkup, const Error *fault) {
    add(checkup, true, fault);
}

void checkup_warn(Checkup *checkup, const Error *risk) {
    add(checkup, false, risk);
}

void checkup_mend(Checkup *checkup, const char *sql, ...) {
    CLEANUP(buffer_free) Buffer text = {0};
    va_list arguments;
    va_start(arguments, sql);
    buffer_vprintf(&text, sql, arguments);
    va_end(arguments);
    Finding *last = &checkup->findings.items[checkup->findings.count - 1];
    ARRAY_PUSH(checkup->arena, &last->mends, str_copy(checkup->arena, buffer_str(&text)));
}
