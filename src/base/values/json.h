// json.h: JSON strings, escaped as Flink's Jackson library does it.
#pragma once

#include "base/buffer.h"

// How many bytes come before the first quote, backslash or control character.
size_t json_plain_prefix(Str text);
void json_append_quoted(Buffer *out, Str text); // With the quotes. Leaves UTF-8 as it is.
void json_append_text(Buffer *out, Str bytes);  // The same, with U+FFFD for what is not UTF-8.
// Decodes what stands between the quotes. False on a malformed escape.
bool json_unescape(Buffer *out, Str body);
// Steps over the escape that the text starts with. False if it is malformed.
bool json_escape_take(Str *text, uint32_t *code_point);
