// number_cast.c: casts among numbers and booleans, with Java's answers.
#include <math.h>

#include "base/values/digits.h"
#include "expr/cast.h"
#include "expr/kernel_loop.h"

// Flink divides a narrow DECIMAL as a DOUBLE, which can be one bit off the nearest.
static inline double decimal_as_double(const Vector *vector, size_t row) {
    if (vector->physical == PHYSICAL_I64)
        return (double)VALUES(vector, int64_t)[row] / (double)powers_of_ten[vector->type.scale];
    return decimal_to_double(VALUES(vector, Int128)[row], vector->type.scale);
}

static inline double as_double(Value number) {
    const Vector *vector = number.vector;
    switch (vector->type.id) {
    case TYPE_BOOLEAN:
        return VALUES(vector, bool)[number.row];
    case TYPE_FLOAT:
        return VALUES(vector, float)[number.row];
    case TYPE_DOUBLE:
        return VALUES(vector, double)[number.row];
    case TYPE_DECIMAL:
        return decimal_as_double(vector, number.row);
    default:
        return (double)(int64_t)vector_get_integer(vector, number.row);
    }
}

static inline bool to_double(Call *call, Value number, double *out) {
    *out = as_double(number);
    return true;
}

static inline bool to_float(Call *call, Value number, float *out) {
    *out = (float)as_double(number);
    return true;
}

// By way of a DOUBLE it would be rounded twice.
static inline bool bigint_to_float(Call *call, int64_t value, float *out) {
    *out = (float)value;
    return true;
}

static inline bool to_boolean(Call *call, Value number, bool *out) {
    *out = as_double(number) != 0;
    return true;
}

static inline bool widen_int(Call *call, int32_t value, int64_t *out) {
    *out = value;
    return true;
}

static inline bool widen_bigint(Call *call, int64_t value, Int128 *out) {
    *out = value;
    return true;
}

static inline bool integer_to_integer(Call *call, Int128 value, Int128 *out) {
    *out = integer_wrap(call->out->type.id, (int64_t)value);
    return true;
}

static inline bool decimal_to_integer(Call *call, Int128 value, Int128 *out) {
    return integer_to_integer(call, value / decimal_power_of_ten(call->args[0].type.scale), out);
}

// Saturates at the range of BIGINT or INT. A narrower type then wraps what the INT holds.
static inline bool float_to_integer(Call *call, Value number, Int128 *out) {
    double value = as_double(number);
    int64_t highest = call->out->type.id == TYPE_BIGINT ? INT64_MAX : INT32_MAX;
    int64_t whole = 0;
    if (value >= (double)highest)
        whole = highest;
    else if (value <= -(double)highest - 1)
        whole = -highest - 1;
    else if (!isnan(value))
        whole = (int64_t)value;
    return integer_to_integer(call, whole, out);
}

static inline bool exact_to_decimal(Call *call, Int128 value, Int128 *out) {
    Type to = call->out->type;
    if (decimal_rescale(value, call->args[0].type.scale, to.precision, to.scale, out))
        return true;
    *out = 0;
    return call_null(call);
}

static inline bool float_to_decimal(Call *call, Value number, Int128 *out) {
    Type to = call->out->type;
    if (decimal_from_double(as_double(number), to.precision, to.scale, out))
        return true;
    *out = 0;
    return call_null(call);
}

KERNEL_LOOP(to_double_loop, to_double, Double, Any)
KERNEL_LOOP(to_float_loop, to_float, Float, Any)
KERNEL_LOOP(bigint_to_float_loop, bigint_to_float, Float, Bigint)
KERNEL_LOOP(to_boolean_loop, to_boolean, Bool, Any)
KERNEL_LOOP(widen_int_loop, widen_int, Bigint, Int)
KERNEL_LOOP(widen_bigint_loop, widen_bigint, Wide, Bigint)
KERNEL_LOOP(integer_to_integer_loop, integer_to_integer, Decimal, Decimal)
KERNEL_LOOP(decimal_to_integer_loop, decimal_to_integer, Decimal, Decimal)
KERNEL_LOOP(float_to_integer_loop, float_to_integer, Decimal, Any)
KERNEL_LOOP(exact_to_decimal_loop, exact_to_decimal, Decimal, Decimal)
KERNEL_LOOP(float_to_decimal_loop, float_to_decimal, Decimal, Any)

static CallLoop exact_cast_loop(Type from, Type to) {
    if (from.scale == to.scale && cast_is_injective(from, to)) {
        if (type_physical(from) == PHYSICAL_I32 && type_physical(to) == PHYSICAL_I64)
            return widen_int_loop;
        if (type_physical(from) == PHYSICAL_I64 && type_physical(to) == PHYSICAL_I128)
            return widen_bigint_loop;
    }
    if (to.id == TYPE_DECIMAL)
        return exact_to_decimal_loop;
    return from.scale > 0 ? decimal_to_integer_loop : integer_to_integer_loop;
}

CallLoop number_cast_loop(Type from, Type to) {
    if (type_is_integer(from) && type_is_interval(to))
        return integer_to_integer_loop;
    if (!type_is_numeric(from) && from.id != TYPE_BOOLEAN)
        return NULL;
    if (to.id == TYPE_BOOLEAN)
        return to_boolean_loop;
    if (to.id == TYPE_DOUBLE)
        return to_double_loop;
    if (to.id == TYPE_FLOAT)
        return from.id == TYPE_BIGINT ? bigint_to_float_loop : to_float_loop;
    if (!type_is_numeric(to))
        return NULL;
    if (type_is_float(from) || from.id == TYPE_BOOLEAN)
        return to.id == TYPE_DECIMAL ? float_to_decimal_loop : float_to_integer_loop;
    return exact_cast_loop(from, to);
}
