#include "audit/likeness.h"

#include <ctype.h>
#include <math.h>

#include "base/hash_map.h"
#include "base/values/json.h"

enum { MAX_JSON_DEPTH = 200, NANOSECOND_DIGITS = 9 };

static uint64_t hash_pair(uint64_t first, uint64_t second) {
    uint64_t both[] = {first, second};
    return hash_bytes((Str){(const char *)both, sizeof both});
}

static void skip_separators(Str *text) {
    while (text->len > 0 && strchr(" \t\r\n,:", text->data[0]))
        *text = str_slice(*text, 1, text->len);
}

static uint64_t take_string(Str *text) {
    size_t end = 1;
    while (end < text->len && text->data[end] != '"')
        end += text->data[end] == '\\' ? 2 : 1;
    end = MIN(end, text->len);
    Str body = str_slice(*text, 1, end);
    *text = str_slice(*text, MIN(end + 1, text->len), text->len);
    CLEANUP(buffer_free) Buffer decoded = {0};
    return hash_pair('"', hash_bytes(json_unescape(&decoded, body) ? buffer_str(&decoded) : body));
}

static uint64_t take_word(Str *text) {
    size_t end = 1;
    while (end < text->len && !strchr(" \t\r\n,:]}", text->data[end]))
        end++;
    CLEANUP(buffer_free) Buffer word = {0};
    buffer_append(&word, text->data, end);
    *text = str_slice(*text, end, text->len);
    if (strpbrk(buffer_c_string(&word), ".eE") &&
        (word.data[0] == '-' || isdigit((uint8_t)word.data[0]))) {
        double number = strtod(word.data, NULL);
        word.len = 0;
        buffer_printf(&word, "%.17g", number);
    }
    return hash_bytes(buffer_str(&word));
}

// A hash of the next JSON value that disregards spacing, escapes and the order of keys.
static uint64_t take_json(Str *text, int depth) {
    skip_separators(text);
    if (text->len == 0)
        return 0;
    char first = text->data[0];
    if (first == '"')
        return take_string(text);
    if ((first != '[' && first != '{') || depth == MAX_JSON_DEPTH)
        return take_word(text);
    uint64_t hash = (uint8_t)first;
    *text = str_slice(*text, 1, text->len);
    for (skip_separators(text); text->len > 0 && !strchr("]}", text->data[0]);
         skip_separators(text)) {
        uint64_t item = take_json(text, depth + 1);
        hash = first == '[' ? hash_pair(hash, item)
                            : hash + hash_pair(item, take_json(text, depth + 1));
    }
    *text = str_slice(*text, MIN(text->len, 1), text->len);
    return hash;
}

static bool texts_are_alike(const DbColumn *column, Str written, Str stored) {
    return (str_is(column->type, "json") || str_is(column->type, "jsonb")) &&
           take_json(&written, 0) == take_json(&stored, 0) && written.len == stored.len;
}

// Servers differ in whether they round or cut the digits that they do not keep.
static bool are_within_digits(Int128 written, Int128 stored, int dropped_digits) {
    Int128 unit = 1;
    for (int i = 0; i < dropped_digits; i++)
        unit *= 10;
    return stored % unit == 0 && written > stored - unit && written < stored + unit;
}

static Int128 nanoseconds_of(const Vector *vector, size_t row) {
    return vector_get_integer(vector, row) * (vector->physical == PHYSICAL_I128 ? 1 : 1000);
}

static double real_of(const Vector *vector, size_t row) {
    return vector->type.id == TYPE_FLOAT ? VALUES(vector, float)[row] : VALUES(vector, double)[row];
}

bool value_is_stored_as(const DbColumn *column, const Vector *written, size_t written_row,
                        const Vector *stored, size_t stored_row) {
    if (vector_compare(written, written_row, stored, stored_row) == 0)
        return true;
    TRY(!vector_is_null(written, written_row) && !vector_is_null(stored, stored_row));
    Type type = written->type;
    Type natural = column->natural;
    if (type_is_text(type))
        return texts_are_alike(column, VALUES(written, Str)[written_row],
                               VALUES(stored, Str)[stored_row]);
    TRY(column->kind != DB_ANY);
    if (type_is_timestamp(type) || type.id == TYPE_TIME)
        return (type_is_timestamp(natural) || natural.id == TYPE_TIME) &&
               are_within_digits(nanoseconds_of(written, written_row),
                                 nanoseconds_of(stored, stored_row),
                                 NANOSECOND_DIGITS - natural.precision);
    if (type.id == TYPE_DECIMAL)
        return (natural.id == TYPE_DECIMAL || type_is_integer(natural)) &&
               are_within_digits(vector_get_integer(written, written_row),
                                 vector_get_integer(stored, stored_row),
                                 type.scale - natural.scale);
    TRY(type_is_float(type));
    double sent = real_of(written, written_row);
    double kept = real_of(stored, stored_row);
    if (natural.id == TYPE_FLOAT)
        return (float)sent == (float)kept;
    return (natural.id == TYPE_DECIMAL || type_is_integer(natural)) &&
           fabs(sent - kept) < pow(10, -natural.scale);
}
