// time_zone.h: time zones, read from the system's TZif files. A zone is immutable and lives as
// long as the process, so any thread may use it. Times are seconds since 1970.
#pragma once

#include "base/str.h"

typedef struct TimeZone TimeZone;

// By the names that Java takes: Europe/Paris, UTC, Z, +08:00, GMT+05:30.
MUST_USE bool time_zone_find(Str name, const TimeZone **out, Error *err);
bool time_zone_parse_offset(Str name, int32_t *seconds); // Only those that name an offset.
const TimeZone *time_zone_utc(void);
const TimeZone *time_zone_system(void); // From TZ or /etc/localtime; failing those, UTC.
Str time_zone_name(const TimeZone *zone);

int32_t time_zone_offset(const TimeZone *zone, int64_t instant);   // Seconds east of UTC.
Str time_zone_abbreviation(const TimeZone *zone, int64_t instant); // CEST; empty if it has none.
// A skipped wall-clock time moves forward by the gap; a repeated one takes the earlier instant.
int64_t time_zone_to_instant(const TimeZone *zone, int64_t wall_clock);
