#include "base/values/tzif.h"

#include <ctype.h>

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

static void skip_abbreviation(RuleText *rule) {
    if (take(rule, '<')) {
        while (rule->at < rule->text.len && !take(rule, '>'))
            rule->at++;
        return;
    }
    while (rule->at < rule->text.len && isalpha((unsigned char)rule->text.data[rule->at]))
        rule->at++;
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
    skip_abbreviation(&rule);
    TRY(take_duration(&rule, &west));
    rules->winter.offset = -west;
    rules->summer.offset = -west + 3600;
    skip_abbreviation(&rule);
    if (take_duration(&rule, &west))
        rules->summer.offset = -west;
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

static int32_t yearly_offset(const ZoneRules *rules, int64_t instant) {
    int year = date_to_civil((int32_t)floor_divide(instant, SECONDS_PER_DAY)).year;
    int64_t start = yearly_change_instant(rules->summer, year, rules->winter.offset);
    int64_t end = yearly_change_instant(rules->winter, year, rules->summer.offset);
    bool between = (instant >= start) != (instant >= end);
    bool northern = start < end;
    return between == northern ? rules->summer.offset : rules->winter.offset;
}

int32_t zone_rules_offset(const ZoneRules *rules, int64_t instant) {
    size_t passed = 0;
    for (size_t end = rules->count; passed < end;) {
        size_t middle = (passed + end) / 2;
        if (rules->instants[middle] <= instant)
            passed = middle + 1;
        else
            end = middle;
    }
    if (passed == rules->count && rules->repeats)
        return yearly_offset(rules, instant);
    return passed ? rules->offsets[passed - 1] : rules->first_offset;
}

// The file

enum { HEADER_SIZE = 44, TYPE_SIZE = 6 };

typedef struct {
    Str instants;
    Str type_indexes; // One byte for each instant.
    Str types;
} Block;

static uint64_t big_endian(Str bytes, size_t at, size_t size) {
    uint64_t value = 0;
    for (size_t byte = 0; byte < size; byte++)
        value = value << 8 | (unsigned char)bytes.data[at + byte];
    return value;
}

static bool read_block(ByteReader *reader, size_t time_size, Block *block, Error *err) {
    Str header;
    TRY(byte_reader_take(reader, HEADER_SIZE, &header, err));
    if (!str_starts_with(header, STR("TZif")) || header.data[4] < '2')
        return FAIL(err, "not a TZif file of version 2 or later");
    size_t indicators = big_endian(header, 20, 4) + big_endian(header, 24, 4);
    size_t leap_seconds = big_endian(header, 28, 4);
    size_t changes = big_endian(header, 32, 4);
    size_t types = big_endian(header, 36, 4);
    size_t letters = big_endian(header, 40, 4);
    Str rest;
    TRY(byte_reader_take(reader, changes * time_size, &block->instants, err));
    TRY(byte_reader_take(reader, changes, &block->type_indexes, err));
    TRY(byte_reader_take(reader, types * TYPE_SIZE, &block->types, err));
    return byte_reader_take(reader, letters + leap_seconds * (time_size + 4) + indicators, &rest, err);
}

static bool read_offset(const Block *block, size_t type, int32_t *offset, Error *err) {
    if (type >= block->types.len / TYPE_SIZE)
        return FAIL(err, "TZif file lacks the local time type %zu", type);
    *offset = (int32_t)big_endian(block->types, type * TYPE_SIZE, 4);
    return true;
}

bool tzif_parse(Arena *arena, Str file, ZoneRules *out, Error *err) {
    ByteReader reader = {.input = file};
    Block block;
    TRY(read_block(&reader, 4, &block, err)); // The same again follows, with wider times.
    TRY(read_block(&reader, 8, &block, err));
    size_t count = block.type_indexes.len;
    int64_t *instants = ARENA_ARRAY(arena, int64_t, count);
    int32_t *offsets = ARENA_ARRAY(arena, int32_t, count);
    *out = (ZoneRules){.count = count, .instants = instants, .offsets = offsets};
    TRY(read_offset(&block, 0, &out->first_offset, err));
    for (size_t at = 0; at < count; at++) {
        instants[at] = (int64_t)big_endian(block.instants, at * 8, 8);
        TRY(read_offset(&block, (unsigned char)block.type_indexes.data[at], &offsets[at], err));
    }
    out->repeats = parse_yearly_rule(str_slice(file, reader.offset, file.len), out);
    return true;
}
