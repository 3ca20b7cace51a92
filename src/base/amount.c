#include "base/amount.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"

PRINTF_LIKE(1) static Amount spell(const char *format, ...) {
    Amount amount;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(amount.text, sizeof amount.text, format, arguments);
    va_end(arguments);
    return amount;
}

Amount amount_count(uint64_t count) {
    if (count < 1000)
        return spell("%" PRIu64, count);
    return spell("%s,%03" PRIu64, amount_count(count / 1000).text, count % 1000);
}

Amount amount_of(uint64_t count, const char *noun) {
    return spell("%s %s%s", amount_count(count).text, noun, count == 1 ? "" : "s");
}

Amount amount_bytes(uint64_t bytes) {
    if (bytes < 1024)
        return spell("%" PRIu64 " B", bytes);
    double scaled = (double)bytes / 1024;
    const char *unit = "kMGTPE";
    for (; scaled >= 1024; unit++)
        scaled /= 1024;
    return spell("%.1f %cB", scaled, *unit);
}

Amount amount_duration(int64_t ms) {
    int64_t seconds = ms / 1000;
    int64_t minutes = seconds / 60;
    int64_t hours = minutes / 60;
    if (ms > 0 && seconds == 0)
        return spell("%" PRId64 " ms", ms);
    if (seconds < 10 && ms % 1000 >= 100)
        return spell("%" PRId64 ".%" PRId64 " s", seconds, ms % 1000 / 100);
    if (minutes == 0)
        return spell("%" PRId64 " s", seconds);
    if (hours == 0)
        return spell("%" PRId64 " min %" PRId64 " s", minutes, seconds % 60);
    if (hours < 48)
        return spell("%" PRId64 " h %" PRId64 " min", hours, minutes % 60);
    return spell("%" PRId64 " days", hours / 24);
}
