// charset.h: a column's own bytes as UTF-8.
#pragma once

#include <iconv.h>

#include "base/buffer.h"

typedef struct Charset Charset;

// By MySQL's name. The result is NULL for one that is UTF-8 already.
MUST_USE bool charset_find(Str name, const Charset **out, Error *err);

// For one character set and one thread. All zero at first.
typedef struct {
    iconv_t converter;
    Buffer text;
} ColumnTranscoder;

void column_transcoder_free(ColumnTranscoder *transcoder);
// The result is borrowed until the next call. Bytes with no meaning become '?', as in the server.
MUST_USE bool transcode(ColumnTranscoder *transcoder, const Charset *charset, Str bytes, Str *utf8,
                        Error *err);
