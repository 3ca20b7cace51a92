// time_unit.h: the units that EXTRACT, FLOOR, TIMESTAMPADD and their kin take.
#pragma once

#include "expr/function.h"

#define MILLIS_PER_DAY (SECONDS_PER_DAY * 1000)
#define NANOS_PER_MILLI INT64_C(1000000)

typedef enum {
    UNIT_NANOSECOND,
    UNIT_MICROSECOND,
    UNIT_MILLISECOND,
    UNIT_SECOND,
    UNIT_MINUTE,
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_WEEK,
    UNIT_MONTH,
    UNIT_QUARTER,
    UNIT_YEAR,
    UNIT_DECADE,
    UNIT_CENTURY,
    UNIT_MILLENNIUM,
    UNIT_DOW, // From here on, only EXTRACT takes them.
    UNIT_ISODOW,
    UNIT_DOY,
    UNIT_ISOYEAR,
    UNIT_EPOCH,
    UNIT_COUNT,
} TimeUnitId;

// It is as long as either its nanoseconds or its months.
typedef struct {
    TimeUnitId id;
    const char *name;
    int64_t nanos;
    int32_t months;
} TimeUnit;

extern const TimeUnit time_units[UNIT_COUNT];

// Makes the unit that a Symbol argument names the call's `prepared`, if it is in the range.
MUST_USE bool time_unit_bind(Binding *binding, size_t index, TimeUnitId first, TimeUnitId last,
                             Error *err);

static inline int32_t timestamp_days(Timestamp value) {
    return (int32_t)floor_divide(value.seconds, SECONDS_PER_DAY);
}

static inline int64_t timestamp_millis(Timestamp value) {
    return value.seconds * 1000 + value.nanos / NANOS_PER_MILLI;
}

static inline Timestamp timestamp_of_days(int32_t days) {
    return (Timestamp){days * SECONDS_PER_DAY, 0};
}

static inline Timestamp timestamp_of_millis(int64_t millis) {
    return (Timestamp){floor_divide(millis, 1000),
                       (int32_t)(floor_modulo(millis, 1000) * NANOS_PER_MILLI)};
}

// A TIME is handled as a timestamp on the first day of 1970.
static inline Timestamp timestamp_of_time(int64_t micros) {
    return (Timestamp){micros / MICROS_PER_SECOND, (int32_t)(micros % MICROS_PER_SECOND * 1000)};
}

// Wraps at midnight, and drops the digits beyond the precision.
int64_t timestamp_to_time(Timestamp value, int precision);
