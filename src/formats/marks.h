// marks.h: a bit for each byte of a text, set where the byte is one of the few that give a format
// its structure. A parser then jumps from mark to mark, and never reads the bytes between.
#pragma once

#include "base/str.h"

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

// The first mark at or after `position`.
static inline size_t marks_next(const uint64_t *marks, size_t position) {
    const char *bytes = (const char *)marks + position / 8;
    uint64_t bits;
    memcpy(&bits, bytes, sizeof bits);
    bits >>= position % 8;
    if (__builtin_expect(bits != 0, 1))
        return position + (size_t)__builtin_ctzll(bits);
    position -= position % 8;
    do {
        position += MARKS_STRIDE;
        memcpy(&bits, (const char *)marks + position / 8, sizeof bits);
    } while (!bits);
    return position + (size_t)__builtin_ctzll(bits);
}
