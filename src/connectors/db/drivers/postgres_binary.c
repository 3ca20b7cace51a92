// Values in PostgreSQL's binary forms, which are those that its typreceive functions read.
#include "connectors/db/drivers/postgres_internal.h"
#include "connectors/db/value.h"

enum {
    DAYS_FROM_1970_TO_2000 = 10957,
    NUMERIC_BASE = 10000,
    NUMERIC_BASE_DIGITS = 4,
    NUMERIC_MAX_GROUPS = 12,
    NUMERIC_NEGATIVE = 0x4000,
};

static Oid wire_of_number(Type type, Oid column) {
    if (type_is_float(type))
        return type.id == TYPE_FLOAT && column != PG_FLOAT8 ? PG_FLOAT4 : PG_FLOAT8;
    if (type.id == TYPE_DECIMAL || column == PG_NUMERIC)
        return PG_NUMERIC;
    // What may be too wide for its column is left for the server to judge.
    if (column == PG_INT2 && type.id <= TYPE_SMALLINT)
        return PG_INT2;
    return column == PG_INT4 && type.id <= TYPE_INT ? PG_INT4 : PG_INT8;
}

static Oid wire_of(Type type, DbKind kind, Oid column) {
    if (kind == DB_NUMBER && type_is_numeric(type))
        return wire_of_number(type, column);
    bool is_alike = (kind == DB_BOOLEAN && type.id == TYPE_BOOLEAN) ||
                    (kind == DB_BYTES && type_physical(type) == PHYSICAL_STR) ||
                    (kind == DB_DATE && type.id == TYPE_DATE) ||
                    (kind == DB_TIME && type.id == TYPE_TIME) ||
                    ((kind == DB_TIMESTAMP || kind == DB_INSTANT) && type_is_timestamp(type));
    return is_alike ? column : PG_TEXT;
}

static const char *name_of(Oid wire, const PostgresType *column) {
    switch (wire) {
    case PG_INT8:
        return "bigint";
    case PG_FLOAT4:
        return "real";
    case PG_FLOAT8:
        return "double precision";
    case PG_NUMERIC:
        return "numeric";
    case PG_TEXT:
        return "text";
    default:
        return column->cast.data;
    }
}

PostgresWire postgres_wire(const DbBinding *binding, size_t column) {
    const DbColumn *target = binding->columns.items[column];
    const PostgresType *type = target->detail;
    Oid oid = wire_of(binding->schema.items[column].type, target->kind, type->oid);
    bool native = oid == type->oid || type->oid == PG_VARCHAR || type->oid == PG_BPCHAR;
    return (PostgresWire){oid, name_of(oid, type), native, target->kind, binding->zone};
}

static inline void append_fixed(Buffer *out, uint64_t value, uint32_t size) {
    uint32_t length = __builtin_bswap32(size);
    uint64_t bytes = __builtin_bswap64(value << (64 - 8 * size));
    char *end = buffer_reserve(out, sizeof length + sizeof bytes);
    memcpy(end, &length, sizeof length);
    memcpy(end + sizeof length, &bytes, sizeof bytes);
    out->len += sizeof length + size;
}

static uint16_t take_digits(UInt128 *value, uint32_t divisor) {
    // Dividing 128 bits is a slow library call.
    UInt128 rest = *value >> 64 ? *value / divisor : (uint64_t)*value / divisor;
    uint16_t digits = (uint16_t)(*value - rest * divisor);
    *value = rest;
    return digits;
}

// A count of groups, the weight of the first, a sign, a scale, and the groups of four digits.
static void append_numeric(Buffer *out, Int128 value, int scale) {
    UInt128 rest = value < 0 ? -(UInt128)value : (UInt128)value;
    uint16_t groups[NUMERIC_MAX_GROUPS];
    int count = 0;
    int odd_digits = scale % NUMERIC_BASE_DIGITS;
    if (odd_digits) {
        uint32_t divisor = (uint32_t)decimal_power_of_ten(odd_digits);
        groups[count++] = (uint16_t)(take_digits(&rest, divisor) * (NUMERIC_BASE / divisor));
    }
    while (rest)
        groups[count++] = take_digits(&rest, NUMERIC_BASE);
    int fraction_groups = (scale + NUMERIC_BASE_DIGITS - 1) / NUMERIC_BASE_DIGITS;
    buffer_append_be(out, 8 + 2 * (uint64_t)count, 4);
    buffer_append_be(out, (uint16_t)count, 2);
    buffer_append_be(out, (uint16_t)(count - 1 - fraction_groups), 2);
    buffer_append_be(out, value < 0 ? NUMERIC_NEGATIVE : 0, 2);
    buffer_append_be(out, (uint16_t)scale, 2);
    while (count > 0)
        buffer_append_be(out, groups[--count], 2);
}

static void append_float(Buffer *out, Oid wire, const Vector *vector, size_t row) {
    if (wire == PG_FLOAT4) {
        uint32_t bits;
        memcpy(&bits, &VALUES(vector, float)[row], sizeof bits);
        append_fixed(out, bits, sizeof bits);
        return;
    }
    double value = vector->physical == PHYSICAL_F32 ? (double)VALUES(vector, float)[row]
                                                    : VALUES(vector, double)[row];
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    append_fixed(out, bits, sizeof bits);
}

static void append_timestamp(Buffer *out, Timestamp value) {
    uint64_t seconds = (uint64_t)(value.seconds - DAYS_FROM_1970_TO_2000 * SECONDS_PER_DAY);
    append_fixed(out, seconds * MICROS_PER_SECOND + (uint64_t)(value.nanos + 500) / 1000, 8);
}

static void append_text(Buffer *out, const PostgresWire *wire, const Vector *vector, size_t row) {
    size_t start = out->len;
    buffer_reserve(out, sizeof(uint32_t));
    out->len += sizeof(uint32_t);
    if (vector->physical == PHYSICAL_STR)
        buffer_append_str(out, VALUES(vector, Str)[row]);
    else
        db_value_format(out, vector, row, wire->kind, wire->zone);
    uint32_t length = __builtin_bswap32((uint32_t)(out->len - start - sizeof length));
    memcpy(out->data + start, &length, sizeof length);
}

void postgres_encode(Buffer *out, const PostgresWire *wire, const Vector *vector, size_t row) {
    if (vector_is_null(vector, row)) {
        buffer_append_be(out, UINT32_MAX, 4);
        return;
    }
    switch (wire->oid) {
    case PG_BOOL:
        append_fixed(out, VALUES(vector, bool)[row], 1);
        break;
    case PG_INT2:
        append_fixed(out, (uint64_t)vector_get_integer(vector, row), 2);
        break;
    case PG_INT4:
        append_fixed(out, (uint64_t)vector_get_integer(vector, row), 4);
        break;
    case PG_INT8:
    case PG_TIME:
        append_fixed(out, (uint64_t)vector_get_integer(vector, row), 8);
        break;
    case PG_FLOAT4:
    case PG_FLOAT8:
        append_float(out, wire->oid, vector, row);
        break;
    case PG_NUMERIC:
        append_numeric(out, vector_get_integer(vector, row), vector->type.scale);
        break;
    case PG_DATE:
        append_fixed(out, (uint64_t)(vector_get_integer(vector, row) - DAYS_FROM_1970_TO_2000), 4);
        break;
    case PG_TIMESTAMP:
    case PG_TIMESTAMPTZ:
        append_timestamp(out, db_timestamp_to_store(vector, row, wire->kind, wire->zone));
        break;
    default:
        append_text(out, wire, vector, row);
    }
}
