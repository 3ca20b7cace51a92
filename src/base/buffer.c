#include "base/buffer.h"

#include <stdio.h>

enum { MIN_CAPACITY = 64, MAX_VARINT_BYTES = 10 };

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}

void buffer_grow(Buffer *buffer, size_t extra) {
    size_t doubled = MAX(buffer->capacity * 2, (size_t)MIN_CAPACITY);
    buffer->capacity = MAX(doubled, buffer->len + extra);
    buffer->data = memory_resize(buffer->data, buffer->capacity);
}

const char *buffer_c_string(Buffer *buffer) {
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}

void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    char *end = buffer_reserve(buffer, 1);
    size_t room = buffer->capacity - buffer->len;
    int len = vsnprintf(end, room, format, arguments);
    ASSERT(len >= 0);
    if ((size_t)len >= room)
        vsnprintf(buffer_reserve(buffer, (size_t)len + 1), (size_t)len + 1, format, again);
    va_end(again);
    buffer->len += (size_t)len;
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_append_quoted(Buffer *buffer, Str text, char quote) {
    buffer_append_char(buffer, quote);
    while (text.len > 0) {
        const char *found = memchr(text.data, quote, text.len);
        size_t len = found ? (size_t)(found - text.data) + 1 : text.len;
        buffer_append(buffer, text.data, len);
        if (found)
            buffer_append_char(buffer, quote);
        text = str_slice(text, len, text.len);
    }
    buffer_append_char(buffer, quote);
}

void buffer_append_le(Buffer *buffer, uint64_t value, size_t size) {
    memcpy(buffer_reserve(buffer, sizeof value), &value, sizeof value);
    buffer->len += size;
}

void buffer_append_be(Buffer *buffer, uint64_t value, size_t size) {
    buffer_append_le(buffer, __builtin_bswap64(value << (64 - 8 * size)), size);
}

void buffer_append_varint(Buffer *buffer, uint64_t value) {
    char *end = buffer_reserve(buffer, MAX_VARINT_BYTES);
    for (; value >= 0x80; value >>= 7)
        *end++ = (char)(value | 0x80);
    *end++ = (char)value;
    buffer->len = (size_t)(end - buffer->data);
}

void buffer_append_sized(Buffer *buffer, Str bytes) {
    buffer_append_varint(buffer, bytes.len);
    buffer_append_str(buffer, bytes);
}
