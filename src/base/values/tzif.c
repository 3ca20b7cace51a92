#include "base/values/tzif.h"

#include <ctype.h>
#include <stdio.h>

#include "base/byte_reader.h"
#include "base/values/datetime.h"
#include "base/values/digits.h"

// The last line of the file is a POSIX rule, such as CET-1CEST,M3.5.0,M10.5.0/3.

typedef struct {
    Str text;
    size_t at;
} RuleText;

static bool take(RuleText *rule, char wanted) {
    TRY(rule->at < rule->text.len && rule->text.data[rule->at] == wanted);
    rule->at++;
    return true;
}

static void set_abbreviation(LocalTime *local, Str text) {
    snprintf(local->abbreviation, sizeof local->abbreviation, "%.*s", STR_ARG(text));
}

static void take_abbreviation(RuleText *rule, LocalTime *local) {
    bool quoted = take(rule, '<');
    size_t start = rule->at;
    for (; rule->at < rule->text.len; rule->at++) {
        char byte = rule->text.data[rule->at];
        if (quoted ? byte == '>' : !isalpha((unsigned char)byte))
            break;
    }
    set_abbreviation(local, str_slice(rule->text, start, rule->at));
    take(rule, '>');
}

static bool take_number(RuleText *rule, int32_t min, int32_t max, int32_t *out) {
    size_t start = rule->at;
    *out = 0;
    while (rule->at < rule->text.len && is_digit(rule->text.data[rule->at]) && *out <= max)
        *out = *out * 10 + (int32_t)digit_value(rule->text.data[rule->at++]);
    return rule->at > start && *out >= min && *out <= max;
}

static bool take_duration(RuleText *rule, int32_t *seconds) {
    bool negative = take_sign(rule->text, &rule->at);
    int32_t part;
    TRY(take_number(rule, 0, 167, &part));
    *seconds = part * 3600;
    for (int32_t unit = 60; unit > 0 && take(rule, ':'); unit /= 60) {
        TRY(take_number(rule, 0, 59, &part));
        *seconds += part * unit;
    }
    if (negative)
        *seconds = -*seconds;
    return true;
}

static bool take_change(RuleText *rule, YearlyChange *change) {
    TRY(take(rule, 'M') && take_number(rule, 1, 12, &change->month));
    TRY(take(rule, '.') && take_number(rule, 1, 5, &change->week));
    TRY(take(rule, '.') && take_number(rule, 0, 6, &change->weekday));
    change->seconds = 2 * 3600;
    return !take(rule, '/') || take_duration(rule, &change->seconds);
}

// False unless the clocks change every year. The database uses the other forms of a change, by
// day number, only for summer time all year round, which the last listed offset says already.
static bool parse_yearly_rule(Str text, ZoneRules *rules) {
    RuleText rule = {text, 0};
    int32_t west;
    TRY(take(&rule, '\n'));
    take_abbreviation(&rule, &rules->winter.after);
    TRY(take_duration(&rule, &west));
    rules->winter.after.offset = -west;
    rules->summer.after.offset = -west + 3600;
    take_abbreviation(&rule, &rules->summer.after);
    if (take_duration(&rule, &west))
        rules->summer.after.offset = -west;
    return take(&rule, ',') && take_change(&rule, &rules->summer) && take(&rule, ',') &&
           take_change(&rule, &rules->winter);
}

static int64_t yearly_change_instant(YearlyChange change, int year, int32_t offset_before) {
    int32_t first = date_from_civil((CivilDate){year, change.month, 1});
    int day = (change.weekday - date_weekday(first) + 7) % 7 + (change.week - 1) * 7;
    if (day >= date_days_in_month(year, change.month))
        day -= 7;
    return ((int64_t)first + day) * SECONDS_PER_DAY + change.seconds - offset_before;
}

static const LocalTime *yearly_local_time(const ZoneRules *rules, int64_t instant) {
    int year = date_to_civil((int32_t)floor_divide(instant, SECONDS_PER_DAY)).year;
    int64_t start = yearly_change_instant(rules->summer, year, rules->winter.after.offset);
    int64_t end = yearly_change_instant(rules->winter, year, rules->summer.after.offset);
    bool between = (instant >= start) != (instant >= end);
    bool northern = start < end;
    return between == northern ? &rules->summer.after : &rules->winter.after;
}

const LocalTime *zone_rules_at(const ZoneRules *rules, int64_t instant) {
    size_t passed = 0;
    for (size_t end = rules->count; passed < end;) {
        size_t middle = (passed + end) / 2;
        if (rules->instants[middle] <= instant)
            passed = middle + 1;
        else
            end = middle;
    }
    if (passed == rules->count && rules->repeats)
        return yearly_local_time(rules, instant);
    return passed ? &rules->local_times[passed - 1] : &rules->first;
}

// The file

enum { TYPE_SIZE = 6 };
enum { UTC_FLAGS, STANDARD_FLAGS, LEAP_SECONDS, CHANGES, TYPES, LETTERS, COUNT_FIELDS };

typedef struct {
    ByteReader instants;
    Str type_indexes; // One byte for each instant.
    Str types;
    Str letters;
} Block;

static bool read_block(ByteReader *reader, size_t time_size, Block *block, Error *err) {
    Str magic;
    TRY(byte_reader_take(reader, 20, &magic, err));
    if (!str_starts_with(magic, STR("TZif")) || magic.data[4] < '2')
        return FAIL(err, "not a TZif file of version 2 or later");
    uint64_t counts[COUNT_FIELDS];
    for (size_t field = 0; field < COUNT_FIELDS; field++)
        TRY(byte_reader_be(reader, 4, &counts[field], err));
    TRY(byte_reader_take(reader, counts[CHANGES] * time_size, &block->instants.input, err));
    TRY(byte_reader_take(reader, counts[CHANGES], &block->type_indexes, err));
    TRY(byte_reader_take(reader, counts[TYPES] * TYPE_SIZE, &block->types, err));
    TRY(byte_reader_take(reader, counts[LETTERS], &block->letters, err));
    TRY(byte_reader_skip(reader, counts[LEAP_SECONDS] * (time_size + 4), err));
    return byte_reader_skip(reader, counts[STANDARD_FLAGS] + counts[UTC_FLAGS], err);
}

static bool read_local_time(const Block *block, size_t type, LocalTime *out, Error *err) {
    ByteReader reader = {.input = block->types};
    uint64_t offset;
    uint64_t letter;
    TRY(byte_reader_skip(&reader, type * TYPE_SIZE, err));
    TRY(byte_reader_be(&reader, 4, &offset, err));
    TRY(byte_reader_skip(&reader, 1, err)); // Whether it is summer time.
    TRY(byte_reader_be(&reader, 1, &letter, err));
    out->offset = (int32_t)offset;
    if (letter < block->letters.len)
        set_abbreviation(out, str_slice(block->letters, letter, block->letters.len));
    return true;
}

bool tzif_parse(Arena *arena, Str file, ZoneRules *out, Error *err) {
    ByteReader reader = {.input = file};
    Block block = {0};
    TRY(read_block(&reader, 4, &block, err)); // The same again follows, with wider times.
    TRY(read_block(&reader, 8, &block, err));
    size_t count = block.type_indexes.len;
    int64_t *instants = ARENA_ARRAY(arena, int64_t, count);
    LocalTime *local_times = ARENA_ARRAY(arena, LocalTime, count);
    *out = (ZoneRules){.count = count, .instants = instants, .local_times = local_times};
    TRY(read_local_time(&block, 0, &out->first, err));
    for (size_t at = 0; at < count; at++) {
        uint64_t instant;
        TRY(byte_reader_be(&block.instants, 8, &instant, err));
        instants[at] = (int64_t)instant;
        TRY(read_local_time(&block, (uint8_t)block.type_indexes.data[at], &local_times[at], err));
    }
    out->repeats = parse_yearly_rule(str_slice(file, reader.offset, file.len), out);
    return true;
}
