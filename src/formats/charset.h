// charset.h: text from one encoding into another, by iconv.
#pragma once

#include "base/buffer.h"

typedef struct Transcoder Transcoder;

MUST_USE bool transcoder_new(const char *from, const char *to, Transcoder **out, Error *err);
void transcoder_free(Transcoder **transcoder);

// Appends what it can convert, and drops that from `input`, where a character cut short may remain.
// False if it stopped at bytes that it cannot convert.
MUST_USE bool transcoder_convert(Transcoder *transcoder, Str *input, Buffer *out);
