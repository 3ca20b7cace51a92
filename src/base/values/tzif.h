// tzif.h: the rules of one time zone, read from the format of RFC 8536. Only time_zone.c needs it.
#pragma once

#include "base/str.h"

// A change of the clocks on, say, the last Sunday of March.
typedef struct {
    int32_t month;
    int32_t week;    // 1 to 4, or 5 for the last.
    int32_t weekday; // 0 is Sunday.
    int32_t seconds; // After midnight, on the clock as it was. May be negative, or above a day.
    int32_t offset;  // From then on.
} YearlyChange;

// All zero is UTC.
typedef struct {
    int32_t first_offset;
    size_t count;
    const int64_t *instants; // Ascending. At each, the offset beside it takes over.
    const int32_t *offsets;
    bool repeats; // After the last instant, the two yearly changes go on for ever.
    YearlyChange summer;
    YearlyChange winter;
} ZoneRules;

MUST_USE bool tzif_parse(Arena *arena, Str file, ZoneRules *out, Error *err);
int32_t zone_rules_offset(const ZoneRules *rules, int64_t instant);
