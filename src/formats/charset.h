// charset.h: text from one encoding into another, by iconv.
#pragma once

#include "base/buffer.h"

typedef struct Transcoder Transcoder;

MUST_USE bool transcoder_new(const char *from, const char *to, Transcoder **out, Error *err);
void transcoder_free(Transcoder **transcoder);

// Appends what it can convert, and drops that from `input`, where a character cut short may remain.
// False if it stopped at bytes that it cannot convert.
MUST_USE bool transcoder_convert(Transcoder *transcoder, Str *input, Buffer *out);
// Ends a text: appends a last letter that was waiting for an accent, or a shift back to ASCII.
void transcoder_finish(Transcoder *transcoder, Buffer *out);
// For a text that stands alone, such as a record. False leaves what it cannot convert in `input`.
MUST_USE bool transcoder_convert_whole(Transcoder *transcoder, Str *input, Buffer *out);
