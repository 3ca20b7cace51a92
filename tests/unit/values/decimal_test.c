#include "base/values/decimal.h"

#include "check.h"

static Str spelled(Int128 value, int scale) {
    CLEANUP(buffer_free) Buffer text = {0};
    decimal_format(&text, value, scale);
    return str_copy(check_arena(), buffer_str(&text));
}

static Str reread(const char *text, int precision, int scale) {
    Int128 value;
    DecimalStatus status = decimal_parse(str_from(text), precision, scale, &value);
    if (status == DECIMAL_OK)
        return spelled(value, scale);
    return status == DECIMAL_OVERFLOW ? STR("overflow") : STR("malformed");
}

static Int128 exact(const char *text, int *scale) {
    const char *point = strchr(text, '.');
    *scale = point ? (int)strlen(point + 1) : 0;
    Int128 value = 0;
    CHECK(decimal_parse(str_from(text), DECIMAL_MAX_PRECISION, *scale, &value) == DECIMAL_OK);
    return value;
}

TEST(decimals_round_half_away_from_zero) {
    CHECK_STR(reread("1.005", 5, 2), "1.01");
    CHECK_STR(reread("-1.005", 5, 2), "-1.01");
    CHECK_STR(reread("-.004", 5, 2), "0.00");
    CHECK_STR(reread("5.", 5, 2), "5.00");
    CHECK_STR(reread("12.5e-1", 5, 1), "1.3");
    CHECK_STR(reread("1E+37", 38, 0), "10000000000000000000000000000000000000");
    CHECK_STR(reread("1e-38", 38, 38), "0.00000000000000000000000000000000000001");
    CHECK_STR(reread("0e2000000000", 5, 2), "0.00");
    CHECK_STR(reread("7e-2000000000", 5, 2), "0.00");
}

TEST(bad_decimals_say_why) {
    CHECK_STR(reread("999.995", 5, 2), "overflow");
    CHECK_STR(reread("1e2000000000", 38, 0), "overflow");
    const char *texts[] = {"", ".", "-", "1e", "e1", "1.2.3", "1 ", "1,5", "NaN"};
    for (size_t at = 0; at < COUNT_OF(texts); at++)
        CHECK_STR(reread(texts[at], 10, 2), "malformed");
}

// The answers are those of Python's decimal module.
TEST(decimal_arithmetic_is_exact_beyond_128_bits) {
    static const struct {
        bool (*operation)(Int128, Int128, DecimalShape, Int128 *);
        const char *left;
        const char *right;
        int precision;
        int scale;
        const char *answer;
    } cases[] = {
        {decimal_add, "1.25", "-2.5", 5, 2, "-1.25"},
        {decimal_add, "99999999999999999999.999999999999999999",
         "0.5555555555555555555555555555555555555", 38, 17,
         "100000000000000000000.55555555555555555"},
        {decimal_add, "1000000000000000000000000000000", "-0.5555555555555555555555555555555555555",
         38, 6, "999999999999999999999999999999.444444"},
        {decimal_add, "-0.5555555555555555555555555555555555555", "1000000000000000000000000000000",
         38, 6, "999999999999999999999999999999.444444"},
        {decimal_add, "99999999999999999999999999999999999999", "1", 38, 0, "overflow"},
        {decimal_add, "99999999999999999999999999999999999999",
         "99999999999999999999999999999999999999", 38, 0, "overflow"},
        {decimal_multiply, "-1.5", "1.5", 3, 1, "-2.3"},
        {decimal_multiply, "1234567890123456.123456789012345678",
         "-987654321098765.987654321098765432", 38, 6, "-1219326311370217980780361639079.035777"},
        {decimal_multiply, "0.99999999999999999999999999999999999999",
         "0.99999999999999999999999999999999999999", 38, 38,
         "0.99999999999999999999999999999999999998"},
        {decimal_multiply, "99999999999999999999999999999999999999", "10", 38, 0, "overflow"},
        {decimal_divide, "2.00", "3", 21, 13, "0.6666666666667"},
        {decimal_divide, "-1", "8", 3, 2, "-0.13"},
        {decimal_divide, "99999999999999999999999999999999999999",
         "77777777777777777777.333333333333333333", 38, 6, "1285714285714285714.293061"},
        {decimal_divide, "0.11111111111111111111111111111111111111",
         "-0.99999999999999999999999999999999999999", 38, 37,
         "-0.1111111111111111111111111111111111111"},
        {decimal_divide, "0.123456789", "2", 10, 2, "0.06"},
        {decimal_divide, "99999999999999999999999999999999999999",
         "0.00000000000000000000000000000000000001", 38, 38, "overflow"},
        {decimal_remainder, "-7.5", "2", 2, 1, "-1.5"},
        {decimal_remainder, "99999999999999999999999999999999999999",
         "0.77777777777777777777777777777777777771", 38, 38,
         "0.38095238095238095238095238095238095302"},
        {decimal_remainder, "0.99999999999999999999999999999999999999",
         "99999999999999999999999999999999999999", 38, 38,
         "0.99999999999999999999999999999999999999"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        DecimalShape shape = {.precision = cases[at].precision, .scale = cases[at].scale};
        Int128 left = exact(cases[at].left, &shape.left_scale);
        Int128 right = exact(cases[at].right, &shape.right_scale);
        Int128 result;
        bool fits = cases[at].operation(left, right, shape, &result);
        CHECK_STR(fits ? spelled(result, shape.scale) : STR("overflow"), cases[at].answer);
    }
}

TEST(decimals_compare_across_scales) {
    Int128 huge = decimal_power_of_ten(37);
    CHECK_INT(decimal_compare(150, 2, 15, 1), 0);
    CHECK_INT(decimal_compare(huge, 0, huge, 38), 1);
    CHECK_INT(decimal_compare(-huge, 0, -huge, 38), -1);
    CHECK_INT(decimal_compare(huge, 38, -huge, 0), 1);
}

TEST(doubles_become_the_decimal_that_they_print_as) {
    Int128 value;
    CHECK(decimal_from_double(1.005, 10, 2, &value));
    CHECK_STR(spelled(value, 2), "1.01");
    CHECK(!decimal_from_double(1e300, 38, 0, &value));
    CHECK(decimal_to_double(1005, 3) == 1.005);
    CHECK(decimal_to_double(decimal_power_of_ten(37), 38) == 0.1);
}
