#include "formats/date_advice.h"

#include "base/values/date_pattern.h"

static const char *const dates[] = {
    "yyyy-MM-dd", "yyyy/M/d",   "yyyy.M.d", "yyyyMMdd",    "d/M/yyyy",    "M/d/yyyy",
    "d/M/yy",     "M/d/yy",     "d.M.yyyy", "d.M.yy",      "d-M-yyyy",    "M-d-yyyy",
    "d MMM yyyy", "d-MMM-yyyy", "d-MMM-yy", "MMM d, yyyy", "d MMMM yyyy", "MMMM d, yyyy",
};

static const char *const times[] = {
    "",           " H:mm",   " H:mm:ss",    " H:mm:ss.SSS",    " h:mm a",
    " h:mm:ss a", "'T'H:mm", "'T'HH:mm:ss", "'T'HH:mm:ss.SSS",
};

bool date_advice_patterns(Buffer *out, Str text, bool with_time) {
    CLEANUP(arena_free) Arena *scratch = arena_new();
    size_t start = out->len;
    for (size_t time = 0; time < (with_time ? COUNT_OF(times) : 1) && out->len == start; time++) {
        for (size_t date = 0; date < COUNT_OF(dates); date++) {
            Str spelling = str_format(scratch, "%s%s", dates[date], times[time]);
            const DatePattern *pattern;
            Error err;
            Timestamp value;
            if (!date_pattern_compile(scratch, spelling, DATE_PATTERN_STRICT, &pattern, &err) ||
                !date_pattern_parse(pattern, text, &value))
                continue;
            buffer_append_text(out, out->len > start ? " or " : "");
            buffer_append_quoted(out, spelling, '\'');
        }
    }
    return out->len > start;
}
