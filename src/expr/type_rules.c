// type_rules.c: which types mix, and what a cast between two of them preserves.
#include "expr/cast.h"

Type type_as_decimal(Type type) {
    static const int32_t digits[] = {
        [TYPE_TINYINT] = 3, [TYPE_SMALLINT] = 5, [TYPE_INT] = 10, [TYPE_BIGINT] = 19};
    bool is_integer = type.id >= TYPE_TINYINT && type.id <= TYPE_BIGINT;
    return is_integer ? type_decimal(digits[type.id], 0) : type;
}

static int32_t whole_digits(Type exact) {
    Type decimal = type_as_decimal(exact);
    return decimal.precision - decimal.scale;
}

static bool is_exact(Type type) {
    return type_is_integer(type) || type.id == TYPE_DECIMAL;
}

static Type common_number(Type a, Type b) {
    bool has_decimal = a.id == TYPE_DECIMAL || b.id == TYPE_DECIMAL;
    if (!has_decimal)
        return type_of(MAX(a.id, b.id));
    if (type_is_float(a) || type_is_float(b))
        return type_of(TYPE_DOUBLE);
    int32_t whole = MAX(whole_digits(a), whole_digits(b));
    int32_t scale = MIN(MAX(a.scale, b.scale), DECIMAL_MAX_PRECISION - whole);
    return type_decimal(whole + scale, scale);
}

// A fixed length is kept only if both have it, so that nothing is padded.
static Type common_string(Type a, Type b, TypeId varying) {
    return type_equal(a, b) ? a : type_sized(varying, MAX(a.precision, b.precision));
}

static bool common_nested(Arena *arena, Type a, Type b, Type *out) {
    TRY(a.id == b.id && a.field_count == b.field_count);
    Field *fields = ARENA_ARRAY(arena, Field, a.field_count);
    for (size_t index = 0; index < a.field_count; index++) {
        fields[index].name = a.fields[index].name;
        TRY(type_common(arena, a.fields[index].type, b.fields[index].type, &fields[index].type));
    }
    *out = a;
    out->fields = fields;
    return true;
}

bool type_common(Arena *arena, Type a, Type b, Type *out) {
    if (a.id == TYPE_NULL || b.id == TYPE_NULL)
        *out = a.id == TYPE_NULL ? b : a;
    else if (type_is_numeric(a) && type_is_numeric(b))
        *out = common_number(a, b);
    else if (type_is_text(a) && type_is_text(b))
        *out = common_string(a, b, TYPE_VARCHAR);
    else if (type_is_binary(a) && type_is_binary(b))
        *out = common_string(a, b, TYPE_VARBINARY);
    else if (type_is_nested(a))
        TRY(common_nested(arena, a, b, out));
    else if (a.id == b.id || (type_is_timestamp(a) && type_is_timestamp(b)))
        *out = a.precision >= b.precision ? a : type_sized(a.id, b.precision);
    else
        return false;
    out->not_null = a.not_null && b.not_null;
    return true;
}

static bool holds_for_fields(Type from, Type to, bool (*rule)(Type, Type)) {
    TRY(from.id == to.id && from.field_count == to.field_count);
    for (size_t index = 0; index < from.field_count; index++)
        TRY(rule(from.fields[index].type, to.fields[index].type));
    return true;
}

bool cast_is_implicit(Type from, Type to) {
    if (from.id == TYPE_NULL)
        return true;
    if (type_is_nested(from))
        return holds_for_fields(from, to, cast_is_implicit);
    if (type_is_numeric(from) && type_is_numeric(to))
        return from.id <= to.id || to.id == TYPE_DECIMAL;
    if (from.id == TYPE_TIMESTAMP && (to.id == TYPE_DATE || to.id == TYPE_TIME))
        return true;
    return from.id == to.id || (type_is_text(from) && type_is_text(to)) ||
           (type_is_binary(from) && type_is_binary(to)) ||
           (type_is_timestamp(from) && type_is_timestamp(to));
}

static bool prints_injectively(Type from, Type to) {
    enum { LONGEST_SPELLING = DECIMAL_MAX_PRECISION + 3 };
    bool has_one_spelling = is_exact(from) || from.id == TYPE_BOOLEAN || from.id == TYPE_DATE ||
                            from.id == TYPE_TIME || from.id == TYPE_TIMESTAMP;
    // An integer takes a sign, and perhaps no more.
    int32_t longest = type_is_integer(from) ? whole_digits(from) + 1 : LONGEST_SPELLING;
    return has_one_spelling && to.precision >= longest;
}

bool cast_is_injective(Type from, Type to) {
    if (from.id == TYPE_NULL || type_equal(from, to))
        return true;
    if (type_is_nested(from))
        return holds_for_fields(from, to, cast_is_injective);
    if (is_exact(from) && type_is_integer(to))
        return from.scale == 0 &&
               (type_is_integer(from) ? from.id < to.id : whole_digits(from) < whole_digits(to));
    if (is_exact(from) && to.id == TYPE_DECIMAL)
        return whole_digits(from) <= whole_digits(to) && from.scale <= to.scale;
    if (to.id == TYPE_DOUBLE)
        return from.id == TYPE_FLOAT || (is_exact(from) && type_as_decimal(from).precision <= 15);
    if (to.id == TYPE_VARCHAR)
        return type_is_text(from) ? from.precision <= to.precision : prints_injectively(from, to);
    if (to.id == TYPE_VARBINARY)
        return type_is_binary(from) ? from.precision <= to.precision
                                    : type_is_text(from) && to.precision == TYPE_MAX_LENGTH;
    if (from.id == TYPE_DATE)
        return to.id == TYPE_TIMESTAMP;
    bool has_fraction = from.id == TYPE_TIME || type_is_timestamp(from);
    return has_fraction && from.id == to.id && from.precision <= to.precision;
}
