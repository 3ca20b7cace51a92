// encoding.c: functions between text, bytes and character codes.
#include "base/values/encoding.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>

#include "expr/functions/compiled_argument.h"
#include "expr/functions/text_result.h"

// Flink gives the first byte, as Java's signed byte.
static bool character_code(Call *call, Str text, int32_t *out) {
    int32_t byte = text.len ? (uint8_t)text.data[0] : 0;
    *out = byte < 128 ? byte : byte - 256;
    return true;
}

static bool character_of_code(Call *call, int64_t code, Str *out) {
    if (code >= 0)
        utf8_append(&call->buffer, (uint32_t)(code % 256));
    return text_result_take(call, out);
}

static bool to_base64(Call *call, Str bytes, Str *out) {
    TRY(text_result_check(call, bytes.len / 3 * 4));
    base64_encode(&call->buffer, bytes);
    return text_result_take(call, out);
}

static bool from_base64(Call *call, Str text, Str *out) {
    if (!base64_decode(&call->buffer, text))
        return FAIL(call->err, "\"%s\" is not Base64", str_excerpt(call->arena, text).data);
    return type_is_text(call->out->type) ? text_result_take_decoded(call, out)
                                         : text_result_take(call, out);
}

static bool hex_of_text(Call *call, Str text, Str *out) {
    TRY(text_result_check(call, text.len * 2));
    hex_encode(&call->buffer, text, true);
    return text_result_take(call, out);
}

static bool hex_of_integer(Call *call, int64_t value, Str *out) {
    buffer_printf(&call->buffer, "%" PRIX64, (uint64_t)value);
    return text_result_take(call, out);
}

static bool binary_of_integer(Call *call, int64_t value, Str *out) {
    uint64_t bits = (uint64_t)value;
    for (int bit = 63 - __builtin_clzll(bits | 1); bit >= 0; bit--)
        buffer_append_char(&call->buffer, bits >> bit & 1 ? '1' : '0');
    return text_result_take(call, out);
}

static bool from_hex(Call *call, Str text, Str *out) {
    call->buffer.len = 0; // A row that came out NULL leaves its beginning behind.
    size_t odd = text.len % 2;
    if (odd) // Flink documents that a first digit without a partner is read as a zero byte.
        buffer_append_char(&call->buffer, 0);
    if ((odd && !isxdigit((unsigned char)text.data[0])) ||
        !hex_decode(&call->buffer, str_slice(text, odd, text.len)))
        return call_null(call);
    return text_result_take(call, out);
}

// Character sets

typedef struct {
    iconv_t encoder;
    iconv_t decoder;
    bool marks_order; // Java's UTF-16 is big-endian with a mark, whatever the machine.
    iconv_t little_endian_decoder;
    size_t unit_size;
} Charset;

static void close_converter(void *converter) {
    iconv_close(converter);
}

static bool open_converter(Arena *arena, const char *to, const char *from, iconv_t *out) {
    *out = iconv_open(to, from);
    TRY((intptr_t)*out != -1);
    arena_defer(arena, close_converter, *out);
    return true;
}

// iconv would take an empty name for the locale's, and what follows a slash for options.
static bool is_charset_name(Str name) {
    for (size_t at = 0; at < name.len; at++)
        TRY(isalnum((unsigned char)name.data[at]) || name.data[at] == '-' || name.data[at] == '_');
    return name.len > 0;
}

static bool compile_charset(Arena *arena, const Str *texts, const void **out, Error *err) {
    Charset *charset = ARENA_NEW(arena, Charset);
    charset->marks_order = str_is_nocase(texts[0], "UTF-16") || str_is_nocase(texts[0], "UTF16");
    const char *name = charset->marks_order ? "UTF-16BE" : str_copy(arena, texts[0]).data;
    charset->unit_size = strncasecmp(name, "UTF-16", 6) == 0 ? 2 : 1;
    if (!is_charset_name(texts[0]) || !open_converter(arena, name, "UTF-8", &charset->encoder) ||
        !open_converter(arena, "UTF-8", name, &charset->decoder) ||
        (charset->marks_order &&
         !open_converter(arena, "UTF-8", "UTF-16LE", &charset->little_endian_decoder))) {
        error_set(err, (Span){0}, "unknown character set \"%s\"",
                  str_excerpt(arena, texts[0]).data);
        return WITH_HINT(err, "Use a name such as UTF-8, UTF-16, ISO-8859-1, US-ASCII or GBK.");
    }
    *out = charset;
    return true;
}

static const CompiledArgument charset_argument = {1, false, compile_charset};

// Only checks the name: a converter has state, so threads cannot share one.
static bool bind_charset(Binding *binding, Error *err) {
    TRY(compiled_argument_bind(binding, &charset_argument, err));
    binding->prepared = NULL;
    return true;
}

// Converts up to the first character that cannot be, and leaves the rest.
static void convert(Buffer *out, iconv_t converter, Str *rest) {
    char *from = (char *)rest->data;
    for (bool full = rest->len > 0; full;) {
        size_t room = rest->len + 16;
        char *to = buffer_reserve(out, room);
        full = iconv(converter, &from, &rest->len, &to, &room) == (size_t)-1 && errno == E2BIG;
        out->len = (size_t)(to - out->data);
    }
    rest->data = from;
}

// Ends any shifted state, so that the next row starts afresh.
static void finish_conversion(Buffer *out, iconv_t converter) {
    size_t room = 16;
    char *to = buffer_reserve(out, room);
    iconv(converter, NULL, NULL, &to, &room);
    out->len = (size_t)(to - out->data);
}

static bool charset_encode(Call *call, Str text, Str name, Str *out) {
    const void *compiled;
    TRY(compiled_argument_get(call, &charset_argument, &compiled));
    const Charset *charset = compiled;
    if (charset->marks_order && text.len > 0)
        buffer_append_text(&call->buffer, "\xFE\xFF");
    for (convert(&call->buffer, charset->encoder, &text); text.len > 0;
         convert(&call->buffer, charset->encoder, &text)) {
        size_t skipped = 0;
        utf8_next(text, &skipped);
        text = str_slice(text, skipped, text.len);
        convert(&call->buffer, charset->encoder, &STR("?"));
    }
    finish_conversion(&call->buffer, charset->encoder);
    return text_result_take(call, out);
}

static bool charset_decode(Call *call, Str bytes, Str name, Str *out) {
    if (str_is_nocase(name, "UTF-8")) {
        utf8_append_repaired(&call->buffer, bytes);
        return text_result_take(call, out);
    }
    const void *compiled;
    TRY(compiled_argument_get(call, &charset_argument, &compiled));
    const Charset *charset = compiled;
    bool little_endian = charset->marks_order && str_starts_with(bytes, STR("\xFF\xFE"));
    if (little_endian || (charset->marks_order && str_starts_with(bytes, STR("\xFE\xFF"))))
        bytes = str_slice(bytes, 2, bytes.len);
    iconv_t decoder = little_endian ? charset->little_endian_decoder : charset->decoder;
    for (convert(&call->buffer, decoder, &bytes); bytes.len > 0;
         convert(&call->buffer, decoder, &bytes)) {
        utf8_append(&call->buffer, 0xFFFD);
        bytes = str_slice(bytes, MIN(charset->unit_size, bytes.len), bytes.len);
    }
    finish_conversion(&call->buffer, decoder);
    return text_result_take(call, out);
}

#define FAMILY encoding_functions
#define FAMILY_TITLE "Encodings"
#define FAMILY_LIST "catalog/functions/encoding.def"
#include "expr/family.h"
