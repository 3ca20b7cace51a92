#include "base/values/float_digits.h"

#include <double-conversion/double-conversion.h>

using Reader = double_conversion::StringToDoubleConverter;
using Writer = double_conversion::DoubleToStringConverter;

static void write_digits(double value, Writer::DtoaMode mode, int count, FloatDigits *out) {
    bool negative;
    Writer::DoubleToAscii(value, mode, count, out->digits, sizeof out->digits, &negative,
                          &out->count, &out->point);
}

void float_digits_shortest(double value, bool single, FloatDigits *out) {
    write_digits(value, single ? Writer::SHORTEST_SINGLE : Writer::SHORTEST, 0, out);
}

void float_digits_rounded(double value, int count, FloatDigits *out) {
    write_digits(value, Writer::PRECISION, count, out);
}

bool float_digits_read(const char *text, int len, bool single, double *out) {
    const Reader reader(Reader::NO_FLAGS, 0, 0, "Infinity", "NaN");
    int used;
    *out =
        single ? reader.StringToFloat(text, len, &used) : reader.StringToDouble(text, len, &used);
    return len > 0 && used == len;
}
