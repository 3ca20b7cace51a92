#include "formats/scalar_writer.h"

#include "base/values/encoding.h"
#include "base/values/number.h"
#include "vector/value_text.h"

// As Java's BigDecimal prints once its trailing zeros are stripped: 12.5, 1E+5, 1.2E-8.
static void write_stripped_decimal(Buffer *out, Int128 digits, int scale) {
    if (digits == 0) {
        buffer_append_char(out, '0');
        return;
    }
    // Dividing 128 bits is slow, and seldom needed.
    while (digits == (int64_t)digits ? (int64_t)digits % 10 == 0 : digits % 10 == 0) {
        digits = digits == (int64_t)digits ? (int64_t)digits / 10 : digits / 10;
        scale--;
    }
    if (scale >= 0 && scale <= 6) {
        decimal_format(out, digits, scale);
        return;
    }
    int count = 1;
    while (!decimal_fits(digits, count))
        count++;
    int exponent = count - 1 - scale;
    if (scale >= 0 && exponent >= -6) {
        decimal_format(out, digits, scale);
        return;
    }
    decimal_format(out, digits, count - 1);
    buffer_append_text(out, exponent > 0 ? "E+" : "E");
    integer_format(out, exponent);
}

void scalar_write(Buffer *out, const Codec *codec, const Vector *vector, size_t row) {
    switch (vector->type.id) {
    case TYPE_BOOLEAN:
        buffer_append_str(out, VALUES(vector, bool)[row] ? STR("true") : STR("false"));
        break;
    case TYPE_DECIMAL:
        if (codec->plain_decimals)
            decimal_format(out, vector_get_integer(vector, row), vector->type.scale);
        else
            write_stripped_decimal(out, vector_get_integer(vector, row), vector->type.scale);
        break;
    case TYPE_FLOAT:
        float_format(out, VALUES(vector, float)[row]);
        break;
    case TYPE_DOUBLE:
        double_format(out, VALUES(vector, double)[row]);
        break;
    case TYPE_BINARY:
    case TYPE_VARBINARY:
        base64_encode(out, VALUES(vector, Str)[row]);
        break;
    case TYPE_DATE:
        date_format(out, VALUES(vector, int32_t)[row]);
        break;
    case TYPE_TIME:
        time_format(out, VALUES(vector, int64_t)[row], FRACTION_TRIMMED);
        break;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_LTZ:
        timestamp_format(out, vector_get_timestamp(vector, row), FRACTION_TRIMMED,
                         timestamp_separator(codec->timestamps));
        if (timestamp_ends_in_z(codec->timestamps, vector->type))
            buffer_append_char(out, 'Z');
        break;
    default:
        integer_format(out, (int64_t)vector_get_integer(vector, row));
    }
}

// Java writes a fraction in groups of three digits, and a local time's seconds only if needed.
static void java_write_clock(Buffer *out, int64_t seconds, int32_t nanos, bool always_seconds) {
    buffer_printf(out, "%02d:%02d", (int)(seconds / 3600), (int)(seconds / 60 % 60));
    if (always_seconds || seconds % 60 || nanos)
        buffer_printf(out, ":%02d", (int)(seconds % 60));
    if (nanos % 1000)
        buffer_printf(out, ".%09d", nanos);
    else if (nanos % 1000000)
        buffer_printf(out, ".%06d", nanos / 1000);
    else if (nanos)
        buffer_printf(out, ".%03d", nanos / 1000000);
}

static void java_write_timestamp(Buffer *out, Timestamp value, bool instant) {
    date_format(out, (int32_t)floor_divide(value.seconds, SECONDS_PER_DAY));
    buffer_append_char(out, 'T');
    java_write_clock(out, floor_modulo(value.seconds, SECONDS_PER_DAY), value.nanos, instant);
    if (instant)
        buffer_append_char(out, 'Z');
}

static void java_write_bytes(Buffer *out, Str bytes) {
    buffer_append_char(out, '[');
    for (size_t i = 0; i < bytes.len; i++)
        buffer_printf(out, "%s%d", i ? ", " : "", (signed char)bytes.data[i]);
    buffer_append_char(out, ']');
}

void java_write_row(Buffer *out, RowKind kind, const Vector *fields, size_t count, size_t row) {
    buffer_append_text(out, row_kind_symbol(kind));
    buffer_append_char(out, '[');
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(out, i ? ", " : "");
        java_write_value(out, &fields[i], row);
    }
    buffer_append_char(out, ']');
}

static void java_write_list(Buffer *out, const Vector *list, size_t row) {
    bool is_map = list->type.id == TYPE_MAP;
    ListSlice slice = VALUES(list, ListSlice)[row];
    buffer_append_char(out, is_map ? '{' : '[');
    for (size_t i = 0; i < slice.length; i++) {
        buffer_append_text(out, i ? ", " : "");
        java_write_value(out, &list->children[0], slice.offset + i);
        if (is_map) {
            buffer_append_char(out, '=');
            java_write_value(out, &list->children[1], slice.offset + i);
        }
    }
    buffer_append_char(out, is_map ? '}' : ']');
}

void java_write_value(Buffer *out, const Vector *vector, size_t row) {
    if (vector_is_null(vector, row)) {
        buffer_append_text(out, "null");
        return;
    }
    switch (vector->type.id) {
    case TYPE_BOOLEAN:
        buffer_append_text(out, VALUES(vector, bool)[row] ? "true" : "false");
        break;
    case TYPE_BINARY:
    case TYPE_VARBINARY:
        java_write_bytes(out, VALUES(vector, Str)[row]);
        break;
    case TYPE_TIME: {
        int64_t micros = VALUES(vector, int64_t)[row];
        java_write_clock(out, micros / MICROS_PER_SECOND, micros % MICROS_PER_SECOND * 1000, false);
        break;
    }
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_LTZ:
        java_write_timestamp(out, vector_get_timestamp(vector, row),
                             vector->type.id == TYPE_TIMESTAMP_LTZ);
        break;
    case TYPE_ARRAY:
    case TYPE_MAP:
        java_write_list(out, vector, row);
        break;
    case TYPE_ROW:
        java_write_row(out, ROW_INSERT, vector->children, vector->type.field_count, row);
        break;
    default:
        value_format(out, vector, row, time_zone_utc());
    }
}
