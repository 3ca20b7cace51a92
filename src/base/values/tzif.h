// tzif.h: the rules of one time zone, read from the format of RFC 8536. Only time_zone.c needs it.
#pragma once

#include "base/str.h"

typedef struct {
    int32_t offset;
    char abbreviation[8]; // CET, or +08. Empty for a zone that is only an offset.
} LocalTime;

// A change of the clocks on, say, the last Sunday of March.
typedef struct {
    int32_t month;
    int32_t week;    // 1 to 4, or 5 for the last.
    int32_t weekday; // 0 is Sunday.
    int32_t seconds; // After midnight, on the clock as it was. May be negative, or above a day.
    LocalTime after;
} YearlyChange;

// All zero is UTC.
typedef struct {
    LocalTime first;
    size_t count;
    const int64_t *instants; // Ascending. At each, the local time beside it takes over.
    const LocalTime *local_times;
    bool repeats; // After the last instant, the two yearly changes go on for ever.
    YearlyChange summer;
    YearlyChange winter;
} ZoneRules;

MUST_USE bool tzif_parse(Arena *arena, Str file, ZoneRules *out, Error *err);
const LocalTime *zone_rules_at(const ZoneRules *rules, int64_t instant);
