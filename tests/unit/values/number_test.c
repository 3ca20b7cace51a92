#include "base/values/number.h"

#include <inttypes.h>

#include "check.h"

TEST(integers_read_back_at_every_length) {
    CLEANUP(buffer_free) Buffer text = {0};
    for (uint64_t power = 1; power <= INT64_MAX; power *= 10) {
        int64_t values[] = {(int64_t)power, (int64_t)power - 1, -(int64_t)power, INT64_MIN,
                            INT64_MAX};
        for (size_t at = 0; at < COUNT_OF(values); at++) {
            text.len = 0;
            integer_format(&text, values[at]);
            CHECK_STR(buffer_str(&text), str_format(check_arena(), "%" PRId64, values[at]).data);
            int64_t read;
            CHECK(integer_parse(buffer_str(&text), &read));
            CHECK_INT(read, values[at]);
        }
    }
}

TEST(malformed_and_oversized_integers_are_refused) {
    const char *texts[] = {"",
                           "-",
                           "+",
                           " 1",
                           "1 ",
                           "1.0",
                           "--1",
                           "9223372036854775808",
                           "-9223372036854775809",
                           "18446744073709551617"};
    int64_t value;
    for (size_t at = 0; at < COUNT_OF(texts); at++)
        CHECK(!integer_parse(str_from(texts[at]), &value));
    CHECK(integer_parse(STR("+000000000000000000000007"), &value));
    CHECK_INT(value, 7);
}

TEST(doubles_are_spelled_as_in_java) {
    const char *texts[] = {"0.0",
                           "-0.0",
                           "100.0",
                           "0.001",
                           "9.999E-4",
                           "9999999.0",
                           "1.0E7",
                           "1.2345E10",
                           "0.30000000000000004",
                           "4.9E-324",
                           "1.7976931348623157E308",
                           "NaN",
                           "-Infinity"};
    for (size_t at = 0; at < COUNT_OF(texts); at++) {
        CLEANUP(buffer_free) Buffer text = {0};
        double value;
        CHECK(double_parse(str_from(texts[at]), &value));
        double_format(&text, value);
        CHECK_STR(buffer_str(&text), texts[at]);
    }
}

TEST(floats_use_their_own_shortest_digits) {
    const char *texts[] = {"0.1", "1.4E-45", "3.4028235E38", "1.6777216E7"};
    for (size_t at = 0; at < COUNT_OF(texts); at++) {
        CLEANUP(buffer_free) Buffer text = {0};
        float value;
        CHECK(float_parse(str_from(texts[at]), &value));
        float_format(&text, value);
        CHECK_STR(buffer_str(&text), texts[at]);
    }
}

TEST(doubles_parse_as_the_c_library_does) {
    const char *texts[] = {".5",    "5.",  "+1.25", "123456789.12345", "0.1234567890123",
                           "1e400", "7E-2"};
    double value;
    for (size_t at = 0; at < COUNT_OF(texts); at++) {
        CHECK(double_parse(str_from(texts[at]), &value));
        CHECK(value == strtod(texts[at], NULL));
    }
    const char *malformed[] = {"", ".", "-", "1.2.3", "1e", "1 ", " 1", "0x10", "nan", "1,5"};
    for (size_t at = 0; at < COUNT_OF(malformed); at++)
        CHECK(!double_parse(str_from(malformed[at]), &value));
}
