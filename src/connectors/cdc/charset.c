#include "connectors/cdc/charset.h"

#include <errno.h>

#include "base/values/encoding.h"

struct Charset {
    const char *mysql_name;
    const char *iconv_name;
    size_t unit; // The size of its smallest character. With 1, it agrees with ASCII.
};

static const Charset charsets[] = {
    {"latin1", "CP1252", 1},      {"latin2", "ISO-8859-2", 1}, {"latin5", "ISO-8859-9", 1},
    {"latin7", "ISO-8859-13", 1}, {"ascii", "ASCII", 1},       {"cp1250", "CP1250", 1},
    {"cp1251", "CP1251", 1},      {"cp1256", "CP1256", 1},     {"cp1257", "CP1257", 1},
    {"cp850", "CP850", 1},        {"cp852", "CP852", 1},       {"cp866", "CP866", 1},
    {"koi8r", "KOI8-R", 1},       {"koi8u", "KOI8-U", 1},      {"greek", "ISO-8859-7", 1},
    {"hebrew", "ISO-8859-8", 1},  {"tis620", "TIS-620", 1},    {"gbk", "GBK", 1},
    {"gb2312", "GB2312", 1},      {"gb18030", "GB18030", 1},   {"big5", "BIG5", 1},
    {"sjis", "CP932", 1},         {"cp932", "CP932", 1},       {"ujis", "EUC-JP", 1},
    {"eucjpms", "EUC-JP-MS", 1},  {"euckr", "CP949", 1},       {"ucs2", "UTF-16BE", 2},
    {"utf16", "UTF-16BE", 2},     {"utf16le", "UTF-16LE", 2},  {"utf32", "UTF-32BE", 4},
};

static const Charset *const latin1 = &charsets[0];

bool charset_find(Str name, const Charset **out, Error *err) {
    *out = NULL;
    if (str_is_nocase(name, "utf8mb4") || str_is_nocase(name, "utf8mb3") ||
        str_is_nocase(name, "utf8"))
        return true;
    for (size_t i = 0; i < COUNT_OF(charsets); i++) {
        if (str_is_nocase(name, charsets[i].mysql_name)) {
            *out = &charsets[i];
            return true;
        }
    }
    return FAIL(err, "character set \"%.*s\" is not supported", STR_ARG(name));
}

void column_transcoder_free(ColumnTranscoder *transcoder) {
    if (transcoder->converter)
        iconv_close(transcoder->converter);
    buffer_free(&transcoder->text);
    transcoder->converter = NULL;
}

static bool is_ascii(Str bytes) {
    uint8_t all = 0;
    for (size_t i = 0; i < bytes.len; i++)
        all |= (uint8_t)bytes.data[i];
    return all < 0x80;
}

bool transcode(ColumnTranscoder *transcoder, const Charset *charset, Str bytes, Str *utf8,
               Error *err) {
    *utf8 = bytes;
    if (!charset || (charset->unit == 1 && is_ascii(bytes)))
        return true;
    if (!transcoder->converter) {
        iconv_t converter = iconv_open("UTF-8", charset->iconv_name);
        if ((intptr_t)converter == -1)
            return FAIL(err, "this system cannot convert from %s", charset->iconv_name);
        transcoder->converter = converter;
    }
    Buffer *text = &transcoder->text;
    text->len = 0;
    char *in = (char *)bytes.data;
    size_t in_left = bytes.len;
    while (in_left > 0) {
        size_t room = 4 * in_left;
        char *out = buffer_reserve(text, room);
        size_t status = iconv(transcoder->converter, &in, &in_left, &out, &room);
        text->len = (size_t)(out - text->data);
        if (status != (size_t)-1 || errno == E2BIG)
            continue;
        // MySQL's latin1 fills the five holes of Windows-1252 with control characters.
        utf8_append(text, charset == latin1 ? (uint8_t)*in : '?');
        size_t skipped = MIN(charset->unit, in_left);
        in += skipped;
        in_left -= skipped;
    }
    *utf8 = buffer_str(text);
    return true;
}
