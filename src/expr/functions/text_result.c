#include "expr/functions/text_result.h"

#include "base/values/encoding.h"

enum { MAX_VALUE_MIB = 64 };

bool text_result_check_large(Call *call, size_t len) {
    if (len > (size_t)MAX_VALUE_MIB << 20)
        return FAIL(call->err, "the result of %s is longer than the limit of %d MiB",
                    call->expr->function->name, MAX_VALUE_MIB);
    return call_check_room(call, len);
}

bool text_result_take_decoded(Call *call, Str *out) {
    TRY(text_result_take(call, out));
    if (utf8_valid_prefix(*out) == out->len)
        return true;
    utf8_append_repaired(&call->buffer, *out);
    return text_result_take(call, out);
}
