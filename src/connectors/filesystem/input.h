// input.h: the text of a file, in UTF-8: decompressed if its name says so, then transcoded.
#pragma once

#include "base/str.h"

typedef struct Input Input;

// An empty charset is UTF-8.
MUST_USE bool input_open(const char *path, Str charset, Input **out, Error *err);
void input_free(Input **owner);

// Reads fewer than `size` bytes only at the end.
MUST_USE bool input_read(Input *input, char *to, size_t size, size_t *count, Error *err);
// Only before the first read. Stops at the end.
MUST_USE bool input_skip(Input *input, uint64_t size, Error *err);
