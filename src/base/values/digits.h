// digits.h: the decimal digits that numbers, dates and times are all spelled with.
#pragma once

#include "base/str.h"

// Above 9 if the byte is not a digit.
static inline unsigned digit_value(char byte) {
    return (unsigned char)byte - (unsigned)'0';
}

static inline bool is_digit(char byte) {
    return digit_value(byte) <= 9;
}

// Steps over a sign at `*at`, if there is one, and tells whether it was a minus.
static inline bool take_sign(Str text, size_t *at) {
    if (*at == text.len || (text.data[*at] != '-' && text.data[*at] != '+'))
        return false;
    return text.data[(*at)++] == '-';
}

// Writes the lowest `width` digits of the value, with zeros in front.
static inline void digits_write(char *to, uint64_t value, size_t width) {
    for (; width >= 2; width -= 2) {
        unsigned pair = (unsigned)(value % 100);
        value /= 100;
        to[width - 1] = (char)('0' + pair % 10);
        to[width - 2] = (char)('0' + pair / 10);
    }
    if (width)
        to[0] = (char)('0' + value % 10);
}

enum { WORD_DIGITS = 8 };

// The eight digits of a value that has no more, as the bytes of a word, with no branch or loop.
static inline uint64_t digits_word(uint32_t value) {
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return tens | (pairs - tens * 10) << 8 | UINT64_C(0x3030303030303030);
}

enum { UINT64_MAX_DIGITS = 20 };
extern const uint64_t powers_of_ten[UINT64_MAX_DIGITS];

static inline size_t digits_count(uint64_t value) {
    // 1233 / 4096 is close enough to log10(2) that the estimate is at most one short.
    size_t estimate = (size_t)(64 - __builtin_clzll(value | 1)) * 1233 >> 12;
    return estimate + ((value | 1) >= powers_of_ten[estimate]);
}
