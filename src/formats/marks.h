// marks.h: a bit for each byte of a text, set where the byte is one of the few that give a format
// its structure. A parser then jumps from mark to mark, and never reads the bytes between.
#pragma once

#include "base/buffer.h"

enum {
    MARKED_BYTES = 5,
    MARKS_STRIDE = 64, // Bytes for each word of marks. The last word's are all read.
};

// ASCII or not; repeat one to mark fewer.
typedef struct {
    char bytes[MARKED_BYTES];
} MarkedBytes;

// Fills `count` words from 64 times as many bytes. Returns whether all of those are ASCII.
typedef bool (*MarksKernel)(const char *text, size_t count, MarkedBytes marked, uint64_t *words);

// Those that this processor can run, fastest first. The last is portable. Ends with NULL.
const MarksKernel *marks_kernels(void);

// Marks text[0] to text[text.len], which must itself be a marked byte, so that every search ends.
const uint64_t *marks_find(Arena *arena, Str text, MarkedBytes marked, bool *ascii);

// Appends the position of each mark to `out`, as a uint32_t. Where every mark will be visited, this
// is faster than marks_next, in which each search must wait for the one before.
void marks_list(const uint64_t *marks, size_t text_len, Buffer *out);

static inline uint64_t marks_load(const uint64_t *marks, size_t byte) {
    uint64_t bits;
    memcpy(&bits, (const char *)marks + byte, sizeof bits);
    return bits;
}

// The first mark at or after `position`. It looks at two words at once, since a branch on the
// length of a field would be mispredicted.
static inline size_t marks_next(const uint64_t *marks, size_t position) {
    size_t byte = position / 8;
    uint64_t near = marks_load(marks, byte) & ~UINT64_C(0) << position % 8;
    uint64_t far = marks_load(marks, byte + 8);
    while (__builtin_expect(!(near | far), 0)) {
        byte += 8;
        far = marks_load(marks, byte + 8);
    }
    uint64_t is_far = -(uint64_t)(near == 0);
    return byte * 8 + (is_far & 64) + (size_t)__builtin_ctzll(near | (far & is_far));
}
