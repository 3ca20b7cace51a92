// scalar_reader.h: values of the types that are not nested, from the text that csv and json share.
#pragma once

#include "formats/decoder.h"

// Cells of one column, on their way into the rows of a vector.
typedef struct {
    Vector *vector;
    size_t row;
    size_t end_row;
    const Cell *cell;
    size_t stride;
} CellRun;

// Advances the run for as long as its cells have the plainest spelling of their type.
void scalar_read_plain(const Decoder *decoder, CellRun *run);

// Any spelling. `at` is the place in the block. Text is copied unless it is in the block.
MUST_USE bool scalar_read(Decoder *decoder, Vector *vector, size_t row, const char *at, Str text);

typedef enum { SCALAR_OK, SCALAR_MALFORMED, SCALAR_OVERFLOW } ScalarStatus;

// The same with no decoder, for a type that is neither text nor bytes. A TIMESTAMP_LTZ ends in Z.
ScalarStatus scalar_parse(Vector *vector, size_t row, Str text, TimestampStyle timestamps);

// For finding digits eight at a time: the high bit of each byte that is no digit, exactly up to the
// first of them.
static inline uint64_t word_non_digits(uint64_t word) {
    return ((word + UINT64_C(0x4646464646464646)) | (word - UINT64_C(0x3030303030303030))) &
           UINT64_C(0x8080808080808080);
}

static inline uint64_t word_load(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}
