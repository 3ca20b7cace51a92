// encoding.h: bytes as text, and UTF-8.
#pragma once

#include "base/buffer.h"

void base64_encode(Buffer *out, Str bytes);
bool base64_decode(Buffer *out, Str text); // False if malformed.
void hex_encode(Buffer *out, Str bytes, bool upper_case);
bool hex_decode(Buffer *out, Str text); // False if malformed.

size_t utf8_valid_prefix(Str text);               // In bytes: text.len if all of it is valid.
size_t utf8_length(Str text);                     // In code points.
size_t utf8_offset(Str text, size_t code_points); // Of that code point; text.len if past the end.
void utf8_append(Buffer *out, uint32_t code_point);
