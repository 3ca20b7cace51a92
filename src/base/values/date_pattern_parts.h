// date_pattern_parts.h: what a date pattern compiles to, shared by its writer and its reader.
#pragma once

#include "base/values/date_pattern.h"

typedef enum {
    DATE_ERA,
    DATE_YEAR,
    DATE_YEAR_OF_ERA,
    DATE_WEEK_YEAR,
    DATE_QUARTER,
    DATE_MONTH,
    DATE_WEEK_OF_YEAR,
    DATE_WEEK_OF_MONTH,
    DATE_DAY_OF_YEAR,
    DATE_DAY,
    DATE_WEEKDAY, // Sunday is 1.
    DATE_ISO_WEEKDAY,
    DATE_WEEKDAY_IN_MONTH,
    DATE_HALF_DAY,
    DATE_HOUR,
    DATE_HOUR_FROM_1,
    DATE_HALF_DAY_HOUR,
    DATE_HALF_DAY_HOUR_FROM_1,
    DATE_MINUTE,
    DATE_SECOND,
    DATE_MILLI,
    DATE_NANO,
    DATE_MILLI_OF_DAY,
    DATE_NANO_OF_DAY,
    DATE_FIELD_COUNT,
} DateField;

typedef enum {
    PART_LITERAL,
    PART_NUMBER,
    PART_TWO_DIGIT_YEAR,
    PART_FRACTION,
    PART_NAME,
    PART_OFFSET,
    PART_ZONE_ID,
    PART_ZONE_ABBREVIATION,
    PART_OPTIONAL, // [: the parts up to `end` may be missing from a text.
} DatePartKind;

typedef struct {
    DatePartKind kind;
    char letter;
    size_t width; // How often the letter is repeated.
    DateField field;
    Str literal;
    size_t end;
} DatePart;

struct DatePattern {
    ARRAY(DatePart) parts;
    bool lenient;
};

typedef struct {
    const char *const *full;
    const char *const *brief;
    int first; // The value that the first name stands for.
    int count;
} DateNames;

DateNames date_field_names(DateField field);

// American weeks start on Sunday, and the first is the one that holds January 1.
static inline int32_t first_week_start(int year) {
    int32_t january_1 = date_from_civil((CivilDate){year, 1, 1});
    return january_1 - date_weekday(january_1);
}
