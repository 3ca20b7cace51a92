// decimal.h: exact numbers of up to 38 digits, held as an integer that is the value times ten to
// the scale. Rounding is half away from zero.
#pragma once

#include "base/buffer.h"

typedef __int128 Int128;
typedef unsigned __int128 UInt128;

enum { DECIMAL_MAX_PRECISION = 38, DECIMAL_MAX_NARROW_PRECISION = 18 };

typedef enum { DECIMAL_OK, DECIMAL_MALFORMED, DECIMAL_OVERFLOW } DecimalStatus;

Int128 decimal_power_of_ten(int exponent); // 0 to 38.
bool decimal_fits(Int128 value, int precision);

// Reads [sign] digits [. digits] [e [sign] digits], with no spaces, and rounds it to `scale`.
DecimalStatus decimal_parse(Str text, int precision, int scale, Int128 *out);
void decimal_format(Buffer *out, Int128 value, int scale); // The whole scale, never an exponent.

// These return false when the result does not fit `precision`.
bool decimal_rescale(Int128 value, int from_scale, int precision, int scale, Int128 *out);
bool decimal_from_double(double value, int precision, int scale, Int128 *out);
double decimal_to_double(Int128 value, int scale);

// Arithmetic is exact inside, however wide, and rounds once, to the result's scale.
typedef struct {
    int left_scale;
    int right_scale;
    int precision;
    int scale;
} DecimalShape;

bool decimal_add(Int128 left, Int128 right, DecimalShape shape, Int128 *out);
bool decimal_multiply(Int128 left, Int128 right, DecimalShape shape, Int128 *out);
bool decimal_divide(Int128 left, Int128 right, DecimalShape shape, Int128 *out);    // right != 0
bool decimal_remainder(Int128 left, Int128 right, DecimalShape shape, Int128 *out); // right != 0
int decimal_compare(Int128 left, int left_scale, Int128 right, int right_scale);
