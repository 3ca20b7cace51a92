#include "connectors/builtin/generator.h"

#include <float.h>
#include <math.h>

#include "base/values/number.h"

enum { DEFAULT_TEXT_LENGTH = 100, DEFAULT_LIST_LENGTH = 3, MAX_LENGTH = 1 << 20 };

typedef enum { KIND_RANDOM, KIND_SEQUENCE } GeneratorKind;

struct Generator {
    GeneratorKind kind;
    int64_t min; // For a sequence, its start and end.
    int64_t max;
    double real_min;
    double real_max;
    int64_t length;
    bool varying_length;
    double null_rate;
    int64_t max_past_ms;
    const Generator **children;
};

typedef struct {
    GeneratorPlanning *planning;
    Str prefix;
    Type type;
    Generator *generator;
} Planner;

// Reads the option PREFIX.KEY, if it is set, and crosses it off.
static bool take(const Planner *planner, Option option, Error *err) {
    GeneratorPlanning *planning = planner->planning;
    Str key = str_format(planning->arena, "%.*s.%s", STR_ARG(planner->prefix), option.key);
    const Setting *setting = settings_find(&planning->unused, key);
    if (!setting && option.required)
        return FAIL(err, "a sequence needs the option \"%s\"", key.data);
    if (!setting)
        return true;
    option.key = key.data;
    TRY(option_parse(planning->arena, &option, setting, planner->generator, err));
    settings_remove(&planning->unused, key);
    return true;
}

static bool plan_integer_range(const Planner *planner, const char *low, const char *high,
                               Error *err) {
    Generator *generator = planner->generator;
    int64_t max = planner->type.id == TYPE_TINYINT    ? INT8_MAX
                  : planner->type.id == TYPE_SMALLINT ? INT16_MAX
                  : planner->type.id == TYPE_INT      ? INT32_MAX
                                                      : INT64_MAX;
    int64_t min = -max - 1;
    bool required = generator->kind == KIND_SEQUENCE;
    generator->min = min;
    generator->max = max;
    TRY(take(planner,
             (Option){low, FIELD(Generator, min), .min = min, .max = max, .required = required},
             err));
    TRY(take(planner,
             (Option){high, FIELD(Generator, max), .min = min, .max = max, .required = required},
             err));
    if (generator->min > generator->max)
        return FAIL(err, "option \"%s.%s\" is greater than \"%s.%s\"", planner->prefix.data, low,
                    planner->prefix.data, high);
    return true;
}

static bool plan_sequence(const Planner *planner, Error *err) {
    Type type = planner->type;
    if (!type_is_numeric(type) && !type_is_text(type) && !type_is_binary(type))
        return FAIL(err, "option \"%s.kind\": there is no sequence of %s", planner->prefix.data,
                    type_name(planner->planning->arena, type));
    TRY(plan_integer_range(planner, "start", "end", err));
    Int128 length = (Int128)planner->generator->max - planner->generator->min + 1;
    planner->planning->row_limit = (int64_t)MIN(length, planner->planning->row_limit);
    planner->planning->has_sequence = true;
    return true;
}

static bool plan_real_range(const Planner *planner, Error *err) {
    Generator *generator = planner->generator;
    Type type = planner->type;
    generator->real_max = type.id == TYPE_DECIMAL ? pow(10, type.precision - type.scale)
                          : type.id == TYPE_FLOAT ? FLT_MAX
                                                  : DBL_MAX;
    TRY(take(planner, (Option){"min", FIELD(Generator, real_min)}, err));
    TRY(take(planner, (Option){"max", FIELD(Generator, real_max)}, err));
    if (!(generator->real_min <= generator->real_max))
        return FAIL(err, "option \"%s.min\" is greater than \"%s.max\"", planner->prefix.data,
                    planner->prefix.data);
    return true;
}

static bool plan_text(const Planner *planner, Error *err) {
    Type type = planner->type;
    bool fixed = type.id == TYPE_CHAR || type.id == TYPE_BINARY;
    int64_t longest = MIN(type.precision, MAX_LENGTH);
    planner->generator->length = type.precision == TYPE_MAX_LENGTH ? DEFAULT_TEXT_LENGTH : longest;
    if (fixed)
        return true;
    TRY(take(planner, (Option){"length", FIELD(Generator, length), .min = 1, .max = longest}, err));
    return take(planner, (Option){"var-len", FIELD(Generator, varying_length)}, err);
}

static bool plan_children(const Planner *planner, Error *err) {
    Arena *arena = planner->planning->arena;
    Generator *generator = planner->generator;
    Type type = planner->type;
    generator->length = DEFAULT_LIST_LENGTH;
    if (type.id != TYPE_ROW)
        TRY(take(planner, (Option){"length", FIELD(Generator, length), .max = 1024}, err));
    generator->children = ARENA_ARRAY(arena, const Generator *, type.field_count);
    for (size_t i = 0; i < type.field_count; i++) {
        Str name = type.id == TYPE_ROW     ? type.fields[i].name
                   : type.id == TYPE_ARRAY ? STR("element")
                                           : str_from(i == 0 ? "key" : "value");
        Str prefix = str_format(arena, "%s.%.*s", planner->prefix.data, STR_ARG(name));
        TRY(generator_plan(planner->planning, prefix, type.fields[i].type, &generator->children[i],
                           err));
    }
    return true;
}

static bool plan_random(const Planner *planner, Error *err) {
    Type type = planner->type;
    planner->planning->has_random = true;
    TRY(take(planner, (Option){"null-rate", FIELD(Generator, null_rate)}, err));
    double rate = planner->generator->null_rate;
    if (!(rate >= 0 && rate <= 1))
        return FAIL(err, "option \"%s.null-rate\" must be from 0 to 1", planner->prefix.data);
    if (rate > 0 && type.not_null)
        return FAIL(err, "option \"%s.null-rate\" is set for a NOT NULL column",
                    planner->prefix.data);
    if (type_is_interval(type))
        planner->generator->max = 120000;
    if (type_is_integer(type))
        return plan_integer_range(planner, "min", "max", err);
    if (type_is_numeric(type))
        return plan_real_range(planner, err);
    if (type_is_text(type) || type_is_binary(type))
        return plan_text(planner, err);
    if (type_is_timestamp(type))
        return take(planner, (Option){"max-past", DURATION_FIELD(Generator, max_past_ms)}, err);
    return !type_is_nested(type) || plan_children(planner, err);
}

bool generator_plan(GeneratorPlanning *planning, Str prefix, Type type, const Generator **out,
                    Error *err) {
    Planner planner = {planning, prefix, type, ARENA_NEW(planning->arena, Generator)};
    *out = planner.generator;
    TRY(take(&planner, (Option){"kind", CHOICE_FIELD(Generator, kind, "random", "sequence")}, err));
    return planner.generator->kind == KIND_SEQUENCE ? plan_sequence(&planner, err)
                                                    : plan_random(&planner, err);
}

double generator_bytes(const Generator *generator, Type type) {
    Physical physical = type_physical(type);
    double contents = physical == PHYSICAL_STR;
    for (size_t i = 0; i < type.field_count; i++)
        contents += generator_bytes(generator->children[i], type.fields[i].type);
    if (type.id == TYPE_ROW)
        return contents;
    return (double)physical_size(physical) + contents * (double)generator->length;
}

// SplitMix64.
static uint64_t random_bits(GeneratorInput *input) {
    uint64_t bits = input->random_state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static int64_t random_between(GeneratorInput *input, int64_t min, int64_t max) {
    UInt128 span = (UInt128)((Int128)max - min + 1);
    return (int64_t)(min + (Int128)(span * random_bits(input) >> 64));
}

static double random_fraction(GeneratorInput *input) {
    return (double)(random_bits(input) >> 11) * 0x1p-53;
}

static void set_real(Vector *vector, size_t row, double value) {
    Type type = vector->type;
    if (type.id == TYPE_FLOAT) {
        VALUES(vector, float)[row] = (float)value;
    } else if (type.id == TYPE_DOUBLE) {
        VALUES(vector, double)[row] = value;
    } else {
        Int128 digits;
        if (!decimal_from_double(value, type.precision, type.scale, &digits))
            digits = (decimal_power_of_ten(type.precision) - 1) * (value < 0 ? -1 : 1);
        vector_set_integer(vector, row, digits);
    }
}

static void fill_sequence(Vector *vector, size_t row, int64_t value) {
    CLEANUP(buffer_free) Buffer text = {0};
    Type type = vector->type;
    Int128 digits;
    if (type_is_integer(type)) {
        vector_set_integer(vector, row, value);
    } else if (type_is_float(type)) {
        set_real(vector, row, (double)value);
    } else if (type_is_text(type)) {
        integer_format(&text, value);
        vector_set_bytes(vector, row, buffer_str(&text));
    } else if (type_is_binary(type)) {
        buffer_append_be(&text, (uint64_t)value, sizeof value);
        vector_set_bytes(vector, row, buffer_str(&text));
    } else if (decimal_rescale(value, 0, type.precision, type.scale, &digits)) {
        vector_set_integer(vector, row, digits);
    } else {
        vector_set_null(vector, row);
    }
}

static void fill_text(const Generator *generator, GeneratorInput *input, Vector *vector,
                      size_t row) {
    size_t length =
        generator->varying_length ? random_between(input, 1, generator->length) : generator->length;
    bool hexadecimal = type_is_text(vector->type);
    char *text = arena_bytes(vector->arena, length);
    uint64_t bits = 0;
    for (size_t i = 0; i < length; i++) {
        bits = i % 8 ? bits >> 8 : random_bits(input);
        text[i] = (char)(hexadecimal ? "0123456789abcdef"[bits % 16] : (char)bits);
    }
    VALUES(vector, Str)[row] = (Str){text, length};
}

static void fill_time(const Generator *generator, GeneratorInput *input, Vector *vector,
                      size_t row) {
    TypeId id = vector->type.id;
    int64_t time_ms = input->now_ms - random_between(input, 0, generator->max_past_ms);
    if (id != TYPE_TIMESTAMP_LTZ)
        time_ms += input->zone_offset_ms;
    Timestamp time = {floor_divide(time_ms, 1000), floor_modulo(time_ms, 1000) * 1000000};
    if (id == TYPE_DATE)
        vector_set_integer(vector, row, floor_divide(time.seconds, SECONDS_PER_DAY));
    else if (id == TYPE_TIME)
        vector_set_integer(vector, row,
                           floor_modulo(time.seconds, SECONDS_PER_DAY) * MICROS_PER_SECOND);
    else
        vector_set_timestamp(vector, row, time);
}

static void fill_children(const Generator *generator, GeneratorInput *input, Vector *vector,
                          size_t row) {
    for (size_t i = 0; i < vector->type.field_count; i++)
        generator_fill(generator->children[i], input, &vector->children[i], row);
}

static bool last_key_repeats(const Vector *map, size_t row) {
    ListSlice slice = VALUES(map, ListSlice)[row];
    size_t last = slice.offset + slice.length - 1;
    for (size_t entry = slice.offset; entry < last; entry++)
        if (vector_compare(&map->children[0], entry, &map->children[0], last) == 0)
            return true;
    return false;
}

static void fill_list(const Generator *generator, GeneratorInput *input, Vector *list, size_t row) {
    vector_start_list(list, row);
    for (int64_t i = 0; i < generator->length; i++) {
        fill_children(generator, input, list, vector_add_element(list, row));
        if (list->type.id == TYPE_MAP && last_key_repeats(list, row)) {
            VALUES(list, ListSlice)[row].length--;
            break;
        }
    }
}

void generator_fill(const Generator *generator, GeneratorInput *input, Vector *vector, size_t row) {
    Type type = vector->type;
    if (generator->kind == KIND_SEQUENCE) {
        fill_sequence(vector, row, generator->min + input->row_number);
    } else if (type.id == TYPE_NULL ||
               (generator->null_rate > 0 && random_fraction(input) < generator->null_rate)) {
        vector_set_null(vector, row);
    } else if (type_is_integer(type) || type_is_interval(type)) {
        vector_set_integer(vector, row, random_between(input, generator->min, generator->max));
    } else if (type_is_numeric(type)) {
        double share = random_fraction(input);
        set_real(vector, row, generator->real_min * (1 - share) + generator->real_max * share);
    } else if (type.id == TYPE_BOOLEAN) {
        VALUES(vector, bool)[row] = random_bits(input) & 1;
    } else if (vector->physical == PHYSICAL_STR) {
        fill_text(generator, input, vector, row);
    } else if (type.id == TYPE_ROW) {
        fill_children(generator, input, vector, row);
    } else if (type_is_nested(type)) {
        fill_list(generator, input, vector, row);
    } else {
        fill_time(generator, input, vector, row);
    }
}
