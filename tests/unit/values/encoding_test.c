#include "base/values/encoding.h"

#include "base/values/json.h"
#include "check.h"

static Str decoded(bool (*decode)(Buffer *, Str), const char *text) {
    CLEANUP(buffer_free) Buffer out = {0};
    return decode(&out, str_from(text)) ? str_copy(check_arena(), buffer_str(&out))
                                        : STR("malformed");
}

TEST(base64_reads_back_at_every_length) {
    Str bytes = STR("\0\xff\x10 mill\0");
    for (size_t len = 0; len <= bytes.len; len++) {
        CLEANUP(buffer_free) Buffer text = {0};
        CLEANUP(buffer_free) Buffer back = {0};
        base64_encode(&text, (Str){bytes.data, len});
        CHECK(base64_decode(&back, buffer_str(&text)));
        CHECK(str_equal(buffer_str(&back), (Str){bytes.data, len}));
    }
}

TEST(base64_needs_no_padding_but_refuses_the_wrong_one) {
    CHECK_STR(decoded(base64_decode, "YWI"), "ab");
    const char *texts[] = {"Y", "YQ=", "Y===", "YQ==YQ==", "    YWJj", "YW I", "YWJ!", "===="};
    for (size_t at = 0; at < COUNT_OF(texts); at++)
        CHECK_STR(decoded(base64_decode, texts[at]), "malformed");
}

TEST(hex_takes_either_case) {
    CHECK_STR(decoded(hex_decode, "6a6B"), "jk");
    CHECK_STR(decoded(hex_decode, "6"), "malformed");
    CHECK_STR(decoded(hex_decode, "6g"), "malformed");
}

TEST(invalid_utf8_is_found_wherever_it_stands) {
    const char *faults[] = {"\xff",         "\x80",     "\xc0\x80",
                            "\xed\xa0\x80", "\xe6\x97", "\xf4\x90\x80\x80"};
    for (size_t fault = 0; fault < COUNT_OF(faults); fault++) {
        for (int padding = 0; padding < 20; padding++) {
            Str text = str_format(check_arena(), "%*sé%s and more", padding, "", faults[fault]);
            CHECK_INT(utf8_valid_prefix(text), padding + 2);
        }
    }
    CHECK_INT(utf8_valid_prefix(STR("a日😀 and more")), 17);
}

TEST(code_points_are_counted) {
    Str text = STR("12345678é日😀!");
    CHECK_INT(utf8_length(text), 12);
    size_t offsets[] = {7, 8, 10, 13, 17, 18, 18};
    for (size_t at = 0; at < COUNT_OF(offsets); at++)
        CHECK_INT(utf8_offset(text, 7 + at), offsets[at]);
}

TEST(json_strings_read_back) {
    CLEANUP(buffer_free) Buffer out = {0};
    json_append_quoted(&out, STR("a plain start, é/ \"then\"\\\n\x1f"));
    CHECK_STR(buffer_str(&out), "\"a plain start, é/ \\\"then\\\"\\\\\\n\\u001F\"");
    CHECK_STR(decoded(json_unescape, "\\\"\\/\\t\\u00e9\\ud83d\\ude00\\ud83d!"), "\"/\té😀?!");
    CHECK_STR(decoded(json_unescape, "\\q"), "malformed");
    CHECK_STR(decoded(json_unescape, "\\u12"), "malformed");
    CHECK_STR(decoded(json_unescape, "\\"), "malformed");
}
