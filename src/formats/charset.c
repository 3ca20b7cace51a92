#include "formats/charset.h"

#include <errno.h>
#include <iconv.h>

struct Transcoder {
    iconv_t handle;
};

bool transcoder_new(const char *from, const char *to, Transcoder **out, Error *err) {
    iconv_t handle = iconv_open(to, from);
    if ((intptr_t)handle == -1) {
        error_set(err, (Span){0}, "unknown character set \"%s\"",
                  strcmp(from, "UTF-8") != 0 ? from : to);
        return WITH_HINT(err, "`iconv --list` shows the names, such as WINDOWS-1252 and UTF-16.");
    }
    *out = memory_alloc(sizeof **out);
    (*out)->handle = handle;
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
