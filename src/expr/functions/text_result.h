// text_result.h: the limit on text that a function makes, since its size is in the user's hands.
#pragma once

#include "expr/function.h"

enum { TEXT_ALWAYS_FITS = 64 << 10 };

MUST_USE bool text_result_check_large(Call *call, size_t len);

// Fails if the result of this row, or those of the batch together, would be too long.
MUST_USE static inline bool text_result_check(Call *call, size_t len) {
    return len <= TEXT_ALWAYS_FITS || text_result_check_large(call, len);
}

// Makes room for a result of `len` bytes, which the kernel then writes at `*to`.
MUST_USE static inline bool text_result_reserve(Call *call, size_t len, char **to, Str *out) {
    TRY(text_result_check(call, len));
    *to = arena_bytes(call->arena, len);
    *out = (Str){*to, len};
    return true;
}

// call_take_text, within the limit.
MUST_USE static inline bool text_result_take(Call *call, Str *out) {
    TRY(text_result_check(call, call->buffer.len));
    *out = call_take_text(call);
    return true;
}

// The same for bytes that should be UTF-8. What is not becomes U+FFFD.
MUST_USE bool text_result_take_decoded(Call *call, Str *out);

// Returns the end of the copy.
static inline char *text_copy(char *to, Str text) {
    return text.len ? mempcpy(to, text.data, text.len) : to;
}
