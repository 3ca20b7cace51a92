// shown_text.h: text as a terminal may be given it. A character that it would act on is spelled
// out, and widths are in its columns, of which a wide character takes two.
#pragma once

#include "base/buffer.h"

// Appends the text, cut short if it is wider than `limit`, and returns its width.
size_t shown_append(Buffer *out, Str text, size_t limit);
void shown_append_lines(Buffer *out, Str text); // Keeps its line feeds, and ends with one.
