// date_pattern.h: Java's date patterns, such as yyyy-MM-dd'T'HH:mm, in American English. A compiled
// pattern is immutable.
#pragma once

#include "base/values/datetime.h"
#include "base/values/time_zone.h"

// Java has two libraries for this, and Flink uses both.
typedef enum {
    // DateTimeFormatter. Reading checks widths and ranges, and the whole text must match.
    DATE_PATTERN_STRICT,
    // SimpleDateFormat. February 30 is in March, S counts milliseconds, and more text may follow.
    DATE_PATTERN_LENIENT,
} DateDialect;

typedef struct DatePattern DatePattern;

MUST_USE bool date_pattern_compile(Arena *arena, Str text, DateDialect dialect,
                                   const DatePattern **out, Error *err);

// Writes the instant as the clocks of the zone show it. For a wall-clock time, pass UTC.
void date_pattern_format(Buffer *out, const DatePattern *pattern, Timestamp instant,
                         const TimeZone *zone);

// Both take what the pattern lacks from 1970-01-01 00:00:00. The first ignores any zone or offset
// in the text; the second uses `zone` if there is none.
bool date_pattern_parse(const DatePattern *pattern, Str text, Timestamp *wall_clock);
bool date_pattern_parse_instant(const DatePattern *pattern, Str text, const TimeZone *zone,
                                Timestamp *instant);
