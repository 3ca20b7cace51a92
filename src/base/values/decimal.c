#include "base/values/decimal.h"

#include "base/values/digits.h"
#include "base/values/number.h"

enum { LIMB_DIGITS = UINT64_MAX_DIGITS - 1 };

static UInt128 magnitude_of(Int128 value) {
    return value < 0 ? -(UInt128)value : (UInt128)value;
}

Int128 decimal_power_of_ten(int exponent) {
    if (exponent <= LIMB_DIGITS)
        return powers_of_ten[exponent];
    return (Int128)powers_of_ten[LIMB_DIGITS] * powers_of_ten[exponent - LIMB_DIGITS];
}

bool decimal_fits(Int128 value, int precision) {
    return magnitude_of(value) < (UInt128)decimal_power_of_ten(precision);
}

// Text

// Nearly every number in a file: short, with no exponent and no digit to round away.
static bool parse_short(Str digits, int scale, Int128 *out) {
    if (digits.len == 0 || digits.len > LIMB_DIGITS || scale > LIMB_DIGITS)
        return false;
    uint64_t value = 0;
    int decimals = 0;
    for (size_t at = 0; at < digits.len; at++) {
        if (is_digit(digits.data[at]))
            value = value * 10 + digit_value(digits.data[at]);
        else if (digits.data[at] == '.' && decimals == 0 && at + 1 < digits.len)
            decimals = (int)(digits.len - at - 1);
        else
            return false;
    }
    if (decimals > scale)
        return false;
    *out = (Int128)value * powers_of_ten[scale - decimals];
    return true;
}

static Str take_digits(Str text, size_t *at) {
    size_t start = *at;
    while (*at < text.len && is_digit(text.data[*at]))
        (*at)++;
    return str_slice(text, start, *at);
}

typedef struct {
    Str whole;
    Str fraction;
    int64_t exponent;
} Spelling;

static bool read_spelling(Str text, Spelling *out) {
    size_t at = 0;
    *out = (Spelling){.whole = take_digits(text, &at)};
    if (at < text.len && text.data[at] == '.') {
        at++;
        out->fraction = take_digits(text, &at);
    }
    TRY(out->whole.len + out->fraction.len > 0);
    if (at == text.len)
        return true;
    TRY(text.data[at] == 'e' || text.data[at] == 'E');
    TRY(integer_parse(str_slice(text, at + 1, text.len), &out->exponent));
    return out->exponent >= INT32_MIN && out->exponent <= INT32_MAX;
}

static unsigned spelling_digit(const Spelling *spelling, size_t position) {
    if (position < spelling->whole.len)
        return digit_value(spelling->whole.data[position]);
    position -= spelling->whole.len;
    return position < spelling->fraction.len ? digit_value(spelling->fraction.data[position]) : 0;
}

static DecimalStatus parse_long(Str text, int scale, Int128 *out) {
    Spelling spelling;
    if (!read_spelling(text, &spelling))
        return DECIMAL_MALFORMED;
    int64_t written = (int64_t)(spelling.whole.len + spelling.fraction.len);
    int64_t kept = (int64_t)spelling.whole.len + spelling.exponent + scale;
    Int128 value = 0;
    for (int64_t at = 0; at < kept && (at < written || value != 0); at++) {
        if (!decimal_fits(value, DECIMAL_MAX_PRECISION - 1))
            return DECIMAL_OVERFLOW;
        value = value * 10 + spelling_digit(&spelling, (size_t)at);
    }
    *out = value + (kept >= 0 && spelling_digit(&spelling, (size_t)kept) >= 5);
    return DECIMAL_OK;
}

DecimalStatus decimal_parse(Str text, int precision, int scale, Int128 *out) {
    size_t at = 0;
    bool negative = take_sign(text, &at);
    Str digits = str_slice(text, at, text.len);
    Int128 value;
    if (!parse_short(digits, scale, &value)) {
        DecimalStatus status = parse_long(digits, scale, &value);
        if (status != DECIMAL_OK)
            return status;
    }
    if (!decimal_fits(value, precision))
        return DECIMAL_OVERFLOW;
    *out = negative ? -value : value;
    return DECIMAL_OK;
}

void decimal_format(Buffer *out, Int128 value, int scale) {
    UInt128 magnitude = magnitude_of(value);
    uint64_t low = (uint64_t)magnitude;
    uint64_t high = 0;
    if (magnitude >= powers_of_ten[LIMB_DIGITS]) {
        low = (uint64_t)(magnitude % powers_of_ten[LIMB_DIGITS]);
        high = (uint64_t)(magnitude / powers_of_ten[LIMB_DIGITS]);
    }
    size_t decimals = (size_t)scale;
    size_t significant = high ? digits_count(high) + LIMB_DIGITS : digits_count(low);
    size_t width = MAX(significant, decimals + 1);
    size_t high_width = width > LIMB_DIGITS ? width - LIMB_DIGITS : 0;
    if (value < 0)
        buffer_append_char(out, '-');
    char *to = buffer_reserve(out, width + 1);
    digits_write(to, high, high_width);
    digits_write(to + high_width, low, width - high_width);
    out->len += width;
    if (decimals == 0)
        return;
    char *point = to + width - decimals;
    memmove(point + 1, point, decimals);
    *point = '.';
    out->len++;
}

bool decimal_from_double(double value, int precision, int scale, Int128 *out) {
    // Through the shortest digits, so that 0.1 is one tenth and not the binary number nearest it.
    CLEANUP(buffer_free) Buffer text = {0};
    double_format(&text, value);
    return decimal_parse(buffer_str(&text), precision, scale, out) == DECIMAL_OK;
}

double decimal_to_double(Int128 value, int scale) {
    if (magnitude_of(value) <= UINT64_C(1) << 53 && scale <= LIMB_DIGITS)
        return (double)(int64_t)value / (double)powers_of_ten[scale];
    CLEANUP(buffer_free) Buffer text = {0};
    decimal_format(&text, value, scale);
    double result;
    ASSERT(double_parse(buffer_str(&text), &result));
    return result;
}

// Arithmetic. Each operation tries 128 bits first, and falls back on a Wide.

// A magnitude, lowest limb first. The widest is a dividend of 38 digits scaled up by 77 more.
enum { WIDE_LIMBS = 6 };
typedef struct {
    uint64_t limbs[WIDE_LIMBS];
} Wide;

static Wide wide_from(Int128 value) {
    UInt128 magnitude = magnitude_of(value);
    return (Wide){{(uint64_t)magnitude, (uint64_t)(magnitude >> 64)}};
}

static Wide wide_multiply(Wide left, Int128 right) {
    Wide factor = wide_from(right);
    Wide product = {0};
    for (int shift = 0; shift < 2; shift++) {
        UInt128 carry = 0;
        for (int limb = 0; limb + shift < WIDE_LIMBS; limb++) {
            carry += (UInt128)left.limbs[limb] * factor.limbs[shift] + product.limbs[limb + shift];
            product.limbs[limb + shift] = (uint64_t)carry;
            carry >>= 64;
        }
    }
    return product;
}

// Truncates the quotient, and returns the remainder.
static UInt128 wide_divide(Wide *value, UInt128 divisor) {
    UInt128 remainder = 0;
    for (int limb = WIDE_LIMBS - 1; limb >= 0; limb--) {
        uint64_t next = value->limbs[limb];
        if (remainder >> 64 == 0) {
            UInt128 part = remainder << 64 | next;
            value->limbs[limb] = (uint64_t)(part / divisor);
            remainder = part % divisor;
            continue;
        }
        uint64_t quotient = 0;
        for (int bit = 63; bit >= 0; bit--) {
            remainder = remainder << 1 | (next >> bit & 1);
            if (remainder >= divisor) {
                remainder -= divisor;
                quotient |= UINT64_C(1) << bit;
            }
        }
        value->limbs[limb] = quotient;
    }
    return remainder;
}

// Multiplies by a power of ten. A negative one truncates.
static Wide wide_shift(Wide value, int digits) {
    for (; digits > 0; digits -= MIN(digits, DECIMAL_MAX_PRECISION))
        value = wide_multiply(value, decimal_power_of_ten(MIN(digits, DECIMAL_MAX_PRECISION)));
    for (; digits < 0; digits += MIN(-digits, LIMB_DIGITS))
        wide_divide(&value, powers_of_ten[MIN(-digits, LIMB_DIGITS)]);
    return value;
}

static int wide_compare(Wide left, Wide right) {
    for (int limb = WIDE_LIMBS - 1; limb >= 0; limb--)
        if (left.limbs[limb] != right.limbs[limb])
            return left.limbs[limb] < right.limbs[limb] ? -1 : 1;
    return 0;
}

// What is subtracted must not be the greater.
static Wide wide_add(Wide left, Wide right, bool subtract) {
    UInt128 carry = subtract;
    for (int limb = 0; limb < WIDE_LIMBS; limb++) {
        carry += (UInt128)left.limbs[limb] + (subtract ? ~right.limbs[limb] : right.limbs[limb]);
        left.limbs[limb] = (uint64_t)carry;
        carry >>= 64;
    }
    return left;
}

static bool wide_round(Wide value, bool negative, int from_scale, DecimalShape shape, Int128 *out) {
    value = wide_shift(value, shape.scale + 1 - from_scale);
    value = wide_add(value, wide_from(5), false);
    value = wide_shift(value, -1);
    TRY(wide_compare(value, wide_from(decimal_power_of_ten(shape.precision))) < 0);
    Int128 magnitude = (Int128)((UInt128)value.limbs[1] << 64 | value.limbs[0]);
    *out = negative ? -magnitude : magnitude;
    return true;
}

static bool scale_up(Int128 value, int digits, Int128 *out) {
    *out = value;
    if (digits == 0 || value == 0)
        return true;
    return digits <= DECIMAL_MAX_PRECISION &&
           !__builtin_mul_overflow(value, decimal_power_of_ten(digits), out);
}

static Int128 divide_rounding(Int128 left, Int128 right) {
    UInt128 dividend = magnitude_of(left);
    UInt128 divisor = magnitude_of(right);
    UInt128 quotient = (dividend + divisor / 2) / divisor;
    return (Int128)((left < 0) != (right < 0) ? -quotient : quotient);
}

bool decimal_rescale(Int128 value, int from_scale, int precision, int scale, Int128 *out) {
    if (scale >= from_scale)
        TRY(scale_up(value, scale - from_scale, out));
    else if (from_scale - scale > DECIMAL_MAX_PRECISION)
        *out = 0;
    else
        *out = divide_rounding(value, decimal_power_of_ten(from_scale - scale));
    return decimal_fits(*out, precision);
}

// Brings both to the greater of their scales, if 128 bits can hold that.
static bool align(Int128 left, Int128 right, DecimalShape shape, Int128 aligned[2]) {
    int scale = MAX(shape.left_scale, shape.right_scale);
    return scale_up(left, scale - shape.left_scale, &aligned[0]) &&
           scale_up(right, scale - shape.right_scale, &aligned[1]);
}

bool decimal_add(Int128 left, Int128 right, DecimalShape shape, Int128 *out) {
    int scale = MAX(shape.left_scale, shape.right_scale);
    Int128 aligned[2];
    Int128 sum;
    if (align(left, right, shape, aligned) && !__builtin_add_overflow(aligned[0], aligned[1], &sum))
        return decimal_rescale(sum, scale, shape.precision, shape.scale, out);
    Wide first = wide_shift(wide_from(left), scale - shape.left_scale);
    Wide second = wide_shift(wide_from(right), scale - shape.right_scale);
    bool subtract = (left < 0) != (right < 0);
    if (wide_compare(first, second) >= 0)
        return wide_round(wide_add(first, second, subtract), left < 0, scale, shape, out);
    return wide_round(wide_add(second, first, subtract), right < 0, scale, shape, out);
}

bool decimal_multiply(Int128 left, Int128 right, DecimalShape shape, Int128 *out) {
    int scale = shape.left_scale + shape.right_scale;
    Int128 product;
    if (!__builtin_mul_overflow(left, right, &product))
        return decimal_rescale(product, scale, shape.precision, shape.scale, out);
    Wide wide = wide_multiply(wide_from(left), right);
    return wide_round(wide, (left < 0) != (right < 0), scale, shape, out);
}

bool decimal_divide(Int128 left, Int128 right, DecimalShape shape, Int128 *out) {
    int digits = shape.scale - shape.left_scale + shape.right_scale;
    Int128 dividend;
    if (digits >= 0 && scale_up(left, digits, &dividend)) {
        *out = divide_rounding(dividend, right);
        return decimal_fits(*out, shape.precision);
    }
    // One digit more than is kept decides the rounding.
    Wide quotient = wide_shift(wide_from(left), digits + 1);
    wide_divide(&quotient, magnitude_of(right));
    return wide_round(quotient, (left < 0) != (right < 0), shape.scale + 1, shape, out);
}

bool decimal_remainder(Int128 left, Int128 right, DecimalShape shape, Int128 *out) {
    int scale = MAX(shape.left_scale, shape.right_scale);
    Int128 aligned[2];
    Int128 remainder = left; // Stays, if the divisor is what outgrows 128 bits.
    if (align(left, right, shape, aligned)) {
        remainder = aligned[0] % aligned[1];
    } else if (shape.left_scale < scale) {
        Wide dividend = wide_shift(wide_from(left), scale - shape.left_scale);
        Int128 magnitude = (Int128)wide_divide(&dividend, magnitude_of(right));
        remainder = left < 0 ? -magnitude : magnitude;
    }
    return decimal_rescale(remainder, scale, shape.precision, shape.scale, out);
}

int decimal_compare(Int128 left, int left_scale, Int128 right, int right_scale) {
    Int128 aligned[2];
    if (align(left, right, (DecimalShape){left_scale, right_scale}, aligned))
        return (aligned[0] > aligned[1]) - (aligned[0] < aligned[1]);
    // The side that overflowed is the farther from zero.
    if (left_scale < right_scale)
        return left < 0 ? -1 : 1;
    return right < 0 ? 1 : -1;
}
