#include "formats/charset.h"

#include <errno.h>
#include <iconv.h>

struct Transcoder {
    iconv_t handle;
    const char *marked_source; // The name of the source, if a byte order mark can change it.
};

static const char *find_marked(const char *name) {
    static const char *const names[] = {"UTF-16", "UTF16", "UTF-32", "UTF32", "UNICODE"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_is_nocase(str_from(name), names[i]))
            return names[i];
    return NULL;
}

bool transcoder_new(const char *from, const char *to, Transcoder **out, Error *err) {
    iconv_t handle = iconv_open(to, from);
    if ((intptr_t)handle == -1) {
        error_set(err, (Span){0}, "unknown character set \"%s\"",
                  strcmp(from, "UTF-8") != 0 ? from : to);
        return WITH_HINT(err, "`iconv --list` shows the names, such as WINDOWS-1252 and UTF-16.");
    }
    *out = memory_alloc(sizeof **out);
    **out = (Transcoder){handle, strcmp(to, "UTF-8") == 0 ? find_marked(from) : NULL};
    return true;
}

void transcoder_free(Transcoder **transcoder) {
    if (*transcoder)
        iconv_close((*transcoder)->handle);
    free(*transcoder);
    *transcoder = NULL;
}

bool transcoder_convert(Transcoder *transcoder, Str *input, Buffer *out) {
    while (input->len > 0) {
        size_t room = input->len * 2 + 16;
        char *to = buffer_reserve(out, room);
        size_t status = iconv(transcoder->handle, (char **)&input->data, &input->len, &to, &room);
        out->len = (size_t)(to - out->data);
        if (status == (size_t)-1 && errno != E2BIG)
            return errno == EINVAL;
    }
    return true;
}

void transcoder_finish(Transcoder *transcoder, Buffer *out) {
    size_t room = 16;
    char *to = buffer_reserve(out, room);
    iconv(transcoder->handle, NULL, NULL, &to, &room);
    out->len = (size_t)(to - out->data);
}

// Once glibc has met a mark for the other byte order, not even a reset takes it back.
static void forget_byte_order(Transcoder *transcoder) {
    iconv_t fresh = iconv_open("UTF-8", transcoder->marked_source);
    ASSERT((intptr_t)fresh != -1);
    iconv_close(transcoder->handle);
    transcoder->handle = fresh;
}

bool transcoder_convert_whole(Transcoder *transcoder, Str *input, Buffer *out) {
    bool converted = transcoder_convert(transcoder, input, out) && input->len == 0;
    transcoder_finish(transcoder, out);
    if (transcoder->marked_source)
        forget_byte_order(transcoder);
    return converted;
}
