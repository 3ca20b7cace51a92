#include "base/values/json.h"

#include "base/values/encoding.h"

static const char escaped_bytes[] = "\"\\\b\f\n\r\t/";
static const char escape_letters[] = "\"\\bfnrt/";

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

// Sets the top bit of the first byte that is below `limit`, and perhaps of later ones.
static inline uint64_t bytes_below(uint64_t word, uint8_t limit) {
    return (word - EACH_BYTE(limit)) & ~word & EACH_BYTE(0x80);
}

size_t json_plain_prefix(Str text) {
    size_t at = 0;
    for (uint64_t word; text.len - at >= sizeof word; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        uint64_t special = bytes_below(word, ' ') | bytes_below(word ^ EACH_BYTE('"'), 1) |
                           bytes_below(word ^ EACH_BYTE('\\'), 1);
        if (special)
            return at + (size_t)__builtin_ctzll(special) / 8;
    }
    for (; at < text.len; at++)
        if ((uint8_t)text.data[at] < ' ' || text.data[at] == '"' || text.data[at] == '\\')
            break;
    return at;
}

static void append_escape(Buffer *out, char byte) {
    const char *known = memchr(escaped_bytes, byte, sizeof escaped_bytes - 1);
    buffer_append_char(out, '\\');
    if (known) {
        buffer_append_char(out, escape_letters[known - escaped_bytes]);
        return;
    }
    buffer_append_text(out, "u00");
    hex_encode(out, (Str){&byte, 1}, true);
}

void json_append_quoted(Buffer *out, Str text) {
    buffer_append_char(out, '"');
    while (text.len > 0) {
        size_t plain = json_plain_prefix(text);
        buffer_append(out, text.data, plain);
        if (plain == text.len)
            break;
        append_escape(out, text.data[plain]);
        text = str_slice(text, plain + 1, text.len);
    }
    buffer_append_char(out, '"');
}

void json_append_text(Buffer *out, Str bytes) {
    CLEANUP(buffer_free) Buffer repaired = {0};
    utf8_append_repaired(&repaired, bytes);
    json_append_quoted(out, buffer_str(&repaired));
}

bool json_escape_take(Str *text, uint32_t *code_point) {
    TRY(text->len >= 2);
    const char *known = memchr(escape_letters, text->data[1], sizeof escape_letters - 1);
    if (!known)
        return unicode_escape_take(text, code_point);
    *code_point = (uint8_t)escaped_bytes[known - escape_letters];
    *text = str_slice(*text, 2, text->len);
    return true;
}

bool json_unescape(Buffer *out, Str body) {
    while (body.len > 0) {
        const char *backslash = memchr(body.data, '\\', body.len);
        size_t plain = backslash ? (size_t)(backslash - body.data) : body.len;
        buffer_append(out, body.data, plain);
        if (!backslash)
            break;
        body = str_slice(body, plain, body.len);
        uint32_t code_point;
        TRY(json_escape_take(&body, &code_point));
        utf8_append(out, code_point);
    }
    return true;
}
