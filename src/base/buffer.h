// buffer.h: bytes that grow on the heap. All zero is an empty buffer.
#pragma once

#include <stdarg.h>

#include "base/str.h"

typedef struct {
    char *data;
    size_t len;
    size_t capacity;
} Buffer;

void buffer_free(Buffer *buffer);
void buffer_grow(Buffer *buffer, size_t extra);

// Returns room for `extra` bytes after the last. The caller adds what it uses to `len`.
static inline char *buffer_reserve(Buffer *buffer, size_t extra) {
    if (!buffer->data || extra > buffer->capacity - buffer->len)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->len;
}

static inline void buffer_append(Buffer *buffer, const void *data, size_t len) {
    if (len == 0)
        return;
    memcpy(buffer_reserve(buffer, len), data, len);
    buffer->len += len;
}

static inline void buffer_append_str(Buffer *buffer, Str text) {
    buffer_append(buffer, text.data, text.len);
}

static inline void buffer_append_text(Buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

static inline void buffer_append_char(Buffer *buffer, char byte) {
    *buffer_reserve(buffer, 1) = byte;
    buffer->len++;
}

static inline Str buffer_str(const Buffer *buffer) {
    return (Str){buffer->data, buffer->len};
}

const char *buffer_c_string(Buffer *buffer); // Puts a NUL after the last byte, uncounted.
PRINTF_LIKE(2) void buffer_printf(Buffer *buffer, const char *format, ...);
void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments);
// The text between two `quote`s, with each one inside it doubled, as in SQL and CSV.
void buffer_append_quoted(Buffer *buffer, Str text, char quote);

// Binary forms, each read back by its namesake in byte_reader.h. Sizes are 1 to 8 bytes.
void buffer_append_le(Buffer *buffer, uint64_t value, size_t size);
void buffer_append_be(Buffer *buffer, uint64_t value, size_t size);
void buffer_append_varint(Buffer *buffer, uint64_t value); // Seven bits a byte, lowest first.
void buffer_append_sized(Buffer *buffer, Str bytes);       // A varint length, then the bytes.
