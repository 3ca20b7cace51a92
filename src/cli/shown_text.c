#include "cli/shown_text.h"

#include <stdio.h>
#include <unictype.h>
#include <unistr.h>
#include <uniwidth.h>

enum { MAX_CHARACTER_BYTES = 16 };

#define ELLIPSIS "..."

typedef struct {
    char bytes[MAX_CHARACTER_BYTES];
    size_t len;
    size_t width;
} Glyph;

static Glyph escape(const char *format, unsigned code) {
    Glyph glyph;
    glyph.len = snprintf(glyph.bytes, sizeof glyph.bytes, format, code);
    glyph.width = glyph.len;
    return glyph;
}

// Takes the first character, spelled out if a terminal would act on it instead of showing it.
static Glyph take_glyph(Str *text) {
    ucs4_t code;
    int len = u8_mbtoucr(&code, (const uint8_t *)text->data, text->len);
    Str bytes = str_slice(*text, 0, MAX(len, 1));
    *text = str_slice(*text, bytes.len, text->len);
    if (len < 0)
        return escape("\\x%02x", (unsigned char)bytes.data[0]);
    if (code == '\n' || code == '\r' || code == '\t')
        return escape("\\%c", code == '\n' ? 'n' : code == '\r' ? 'r' : 't');
    if (uc_is_cntrl(code) || uc_is_property_bidi_control(code))
        return escape(code < 0x80 ? "\\x%02x" : "\\u%04x", code);
    int width = uc_width(code, "UTF-8");
    Glyph glyph = {.len = bytes.len, .width = MAX(width, 0)};
    memcpy(glyph.bytes, bytes.data, bytes.len);
    return glyph;
}

size_t shown_append(Buffer *out, Str text, size_t limit) {
    size_t width = 0;
    size_t cut_len = out->len;
    size_t cut_width = 0;
    while (text.len) {
        Glyph glyph = take_glyph(&text);
        width += glyph.width;
        if (width > limit) {
            out->len = cut_len;
            buffer_append_text(out, ELLIPSIS);
            return cut_width + strlen(ELLIPSIS);
        }
        buffer_append(out, glyph.bytes, glyph.len);
        if (width + strlen(ELLIPSIS) <= limit) {
            cut_len = out->len;
            cut_width = width;
        }
    }
    return width;
}

void shown_append_lines(Buffer *out, Str text) {
    while (text.len) {
        Str line;
        if (!str_cut(text, STR("\n"), &line, &text))
            text = (Str){0};
        shown_append(out, line, SIZE_MAX);
        buffer_append_char(out, '\n');
    }
}
