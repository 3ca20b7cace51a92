#include "connectors/cdc/spool.h"

#include <errno.h>
#include <unistd.h>

enum { MEMORY_BYTES = 2 << 20 };

void spool_free(Spool *spool) {
    if (spool->file)
        fclose(spool->file);
    buffer_free(&spool->tail);
    buffer_free(&spool->record);
    *spool = (Spool){0};
}

static bool fail_file(Error *err) {
    error_set(err, (Span){0}, "cannot keep changes in a temporary file: %s", strerror(errno));
    return WITH_HINT(err, "Set TMPDIR to a folder with room for the largest transaction.");
}

// Not tmpfile(), which disregards TMPDIR.
static FILE *open_temporary(void) {
    const char *folder = getenv("TMPDIR");
    CLEANUP(buffer_free) Buffer path = {0};
    buffer_printf(&path, "%s/millrace-XXXXXX", folder && *folder ? folder : "/tmp");
    buffer_c_string(&path);
    int descriptor = mkstemp(path.data);
    if (descriptor < 0)
        return NULL;
    unlink(path.data);
    return fdopen(descriptor, "w+");
}

bool spool_append(Spool *spool, Str head, Str body, Error *err) {
    Buffer *tail = &spool->tail;
    buffer_append_le(tail, head.len + body.len, sizeof(uint64_t));
    buffer_append_str(tail, head);
    buffer_append_str(tail, body);
    if (tail->len < MEMORY_BYTES)
        return true;
    if (!spool->file)
        spool->file = open_temporary();
    if (!spool->file || fseeko(spool->file, (off_t)spool->file_size, SEEK_SET) != 0 ||
        fwrite(tail->data, tail->len, 1, spool->file) != 1 || fflush(spool->file) != 0)
        return fail_file(err);
    spool->file_size += tail->len;
    tail->len = 0;
    return true;
}

void spool_truncate(Spool *spool, size_t size) {
    if (size == 0 && spool->file)
        spool_free(spool);
    spool->file_size = MIN(spool->file_size, size);
    spool->tail.len = size - spool->file_size;
}

bool spool_read(Spool *spool, size_t *offset, Str *record, Error *err) {
    uint64_t len;
    if (*offset >= spool->file_size) {
        const char *start = spool->tail.data + (*offset - spool->file_size);
        memcpy(&len, start, sizeof len);
        *record = (Str){start + sizeof len, len};
    } else {
        if (fseeko(spool->file, (off_t)*offset, SEEK_SET) != 0 ||
            fread(&len, sizeof len, 1, spool->file) != 1 ||
            fread(buffer_reserve(&spool->record, len), 1, len, spool->file) != len)
            return fail_file(err);
        *record = (Str){spool->record.data, len};
    }
    *offset += sizeof len + len;
    return true;
}
