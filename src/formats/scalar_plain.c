// scalar_plain.c: the loops that read nearly every value of a real file. They take eight bytes at a
// time, which the block's padding allows, and leave anything unusual to scalar_reader.c.
#include "base/values/digits.h"
#include "base/values/number.h"
#include "formats/scalar_reader.h"

#define ZERO_DIGITS UINT64_C(0x3030303030303030)
#define ALWAYS_INLINE inline __attribute__((always_inline))

enum { DATE_LENGTH = 10, TIMESTAMP_LENGTH = 19 };

// One to eight digits.
static ALWAYS_INLINE bool read_short_digits(const char *at, size_t len, uint64_t *out) {
    uint64_t word = (word_load(at) ^ ZERO_DIGITS) << (64 - 8 * len);
    if (word_non_digits(word ^ ZERO_DIGITS))
        return false;
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
    *out = (uint32_t)(word * 10000 + (word >> 32));
    return true;
}

// One to sixteen digits.
static ALWAYS_INLINE bool read_digits(const char *at, size_t len, uint64_t *out) {
    if (len - 1 < 8)
        return read_short_digits(at, len, out);
    uint64_t high;
    uint64_t low;
    TRY(len - 1 < 16 && read_short_digits(at, len - 8, &high) &&
        read_short_digits(at + len - 8, 8, &low));
    *out = high * 100000000 + low;
    return true;
}

static ALWAYS_INLINE bool is_plain(const Cell *cell) {
    return cell->kind == CELL_TEXT || cell->kind == CELL_BARE;
}

static ALWAYS_INLINE bool read_integer(const Cell *cell, int64_t *out) {
    uint64_t magnitude;
    TRY(is_plain(cell));
    if (read_digits(cell->data, cell->len, &magnitude)) {
        *out = (int64_t)magnitude;
        return true;
    }
    TRY(cell->data[0] == '-' && read_digits(cell->data + 1, (size_t)cell->len - 1, &magnitude));
    *out = -(int64_t)magnitude;
    return true;
}

static ALWAYS_INLINE bool read_int(const Cell *cell, int32_t max, int32_t *out) {
    int64_t value;
    TRY(read_integer(cell, &value) && value <= max && value >= -max);
    *out = (int32_t)value;
    return true;
}

// Up to seven digits, and perhaps a point and no more digits than the scale.
static ALWAYS_INLINE bool read_decimal(const Cell *cell, Type type, int64_t *out) {
    TRY(is_plain(cell) && cell->len > 0);
    bool negative = cell->data[0] == '-';
    const char *at = cell->data + negative;
    size_t len = cell->len - negative;
    uint64_t stops = word_non_digits(word_load(at));
    TRY(stops);
    size_t whole_len = MIN((size_t)__builtin_ctzll(stops) / 8, len);
    uint64_t whole;
    TRY(whole_len <= (size_t)(type.precision - type.scale) && read_digits(at, whole_len, &whole));
    uint64_t digits = whole * powers_of_ten[type.scale];
    if (whole_len < len) {
        size_t fraction_len = len - whole_len - 1;
        uint64_t fraction;
        TRY(at[whole_len] == '.' && fraction_len <= (size_t)type.scale &&
            read_digits(at + whole_len + 1, fraction_len, &fraction));
        digits += fraction * powers_of_ten[(size_t)type.scale - fraction_len];
    }
    *out = negative ? -(int64_t)digits : (int64_t)digits;
    return true;
}

// Neighbouring rows mostly share their date.
typedef struct {
    const char *text;
    int32_t days;
} LastDate;

static ALWAYS_INLINE bool read_date(const char *at, LastDate *last, int32_t *days) {
    if (word_load(at) != word_load(last->text) || word_load(at + 2) != word_load(last->text + 2)) {
        int32_t parsed;
        TRY(date_parse((Str){at, DATE_LENGTH}, &parsed));
        *last = (LastDate){at, parsed};
    }
    *days = last->days;
    return true;
}

// 13:05:09
static ALWAYS_INLINE bool read_clock(const char *at, int64_t *seconds) {
    uint64_t word = word_load(at) ^ word_load("00:00:00");
    TRY(!word_non_digits(word ^ ZERO_DIGITS) && !(word & UINT64_C(0x0000ff0000ff0000)));
    word = word * 10 + (word >> 8);
    int64_t hour = word & 0xff;
    int64_t minute = word >> 24 & 0xff;
    int64_t second = word >> 48 & 0xff;
    *seconds = hour * 3600 + minute * 60 + second;
    return hour < 24 && minute < 60 && second < 60;
}

typedef struct {
    char separator;
    bool zoned;
    size_t precision;
} TimestampShape;

static ALWAYS_INLINE bool read_timestamp(const Cell *cell, TimestampShape shape, LastDate *last,
                                         int64_t *micros) {
    const char *at = cell->data;
    size_t len = cell->len;
    TRY(cell->kind == CELL_TEXT && len >= TIMESTAMP_LENGTH && at[DATE_LENGTH] == shape.separator);
    if (shape.zoned)
        TRY(at[--len] == 'Z');
    int32_t days;
    int64_t seconds;
    TRY(read_date(at, last, &days) && read_clock(at + DATE_LENGTH + 1, &seconds));
    *micros = (days * SECONDS_PER_DAY + seconds) * MICROS_PER_SECOND;
    if (len == TIMESTAMP_LENGTH)
        return true;
    size_t digits = len - TIMESTAMP_LENGTH - 1;
    uint64_t fraction;
    TRY(at[TIMESTAMP_LENGTH] == '.' && digits - 1 < shape.precision &&
        read_short_digits(at + TIMESTAMP_LENGTH + 1, digits, &fraction));
    *micros += (int64_t)(fraction * powers_of_ten[6 - digits]);
    return true;
}

static ALWAYS_INLINE bool read_text(const Cell *cell, Str *out) {
    *out = cell_text(*cell);
    return is_plain(cell);
}

// Evaluates `read`, which sees `cell` and stores through `value`, until it is false.
#define READ_WHILE(CType, read)                                             \
    do {                                                                    \
        __typeof__(CType) *value = VALUES(run->vector, CType) + run->row;   \
        __typeof__(CType) *end = VALUES(run->vector, CType) + run->end_row; \
        const Cell *cell = run->cell;                                       \
        for (size_t stride = run->stride; value < end && (read); value++)   \
            cell += stride;                                                 \
        run->row = (size_t)(value - VALUES(run->vector, CType));            \
        run->cell = cell;                                                   \
    } while (0)

void scalar_read_plain(const Decoder *decoder, CellRun *run) {
    Type type = run->vector->type;
    bool narrow = run->vector->physical == PHYSICAL_I64;
    LastDate last = {"1970-01-01", 0};
    if (decoder->codec->format->binary_values && !type_is_text(type))
        return;
    switch (type.id) {
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INT: {
        int32_t max = type.id == TYPE_INT        ? INT32_MAX
                      : type.id == TYPE_SMALLINT ? INT16_MAX
                                                 : INT8_MAX;
        READ_WHILE(int32_t, read_int(cell, max, value));
        break;
    }
    case TYPE_BIGINT:
        READ_WHILE(int64_t, read_integer(cell, value));
        break;
    case TYPE_DECIMAL:
        if (narrow)
            READ_WHILE(int64_t, read_decimal(cell, type, value));
        break;
    case TYPE_DOUBLE:
        READ_WHILE(double, is_plain(cell) && double_parse(cell_text(*cell), value));
        break;
    case TYPE_CHAR:
    case TYPE_VARCHAR:
        if (decoder->valid_utf8)
            READ_WHILE(Str, read_text(cell, value));
        break;
    case TYPE_DATE:
        READ_WHILE(int32_t, cell->kind == CELL_TEXT && cell->len == DATE_LENGTH &&
                                read_date(cell->data, &last, value));
        break;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_LTZ: {
        TimestampShape shape = {timestamp_separator(decoder->codec->timestamps),
                                timestamp_ends_in_z(decoder->codec->timestamps, type),
                                (size_t)type.precision};
        if (narrow)
            READ_WHILE(int64_t, read_timestamp(cell, shape, &last, value));
        break;
    }
    default:
        break;
    }
}
