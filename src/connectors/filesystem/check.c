#include "connectors/filesystem/check.h"

#include <errno.h>
#include <libgen.h>
#include <unistd.h>

#include "connectors/filesystem/listing.h"

static void note_errno(Checkup *checkup, const char *action, const char *path) {
    Error err;
    error_set(&err, (Span){0}, "cannot %s \"%s\": %s", action, path, strerror(errno));
    checkup_fault(checkup, &err);
}

void file_check_source(Operator *self, Checkup *checkup) {
    StrList files = {0};
    Error err;
    if (!listing_find(checkup->arena, self->node->config, &files, &err)) {
        checkup_fault(checkup, &err);
        return;
    }
    for (size_t i = 0; i < files.count; i++) {
        const char *path = str_copy(checkup->arena, files.items[i]).data;
        if (access(path, R_OK) != 0)
            note_errno(checkup, "read", path);
    }
}

// The sink creates its folder, in the nearest one that exists.
void file_check_sink(Operator *self, Checkup *checkup) {
    const FileTable *table = self->node->config;
    char *folder = (char *)str_format(checkup->arena, "%.*s/.", STR_ARG(table->path)).data;
    while (access(folder, F_OK) != 0 && errno == ENOENT && strchr(folder, '/'))
        folder = dirname(folder);
    if (access(folder, W_OK) != 0 && errno != ENOENT)
        note_errno(checkup, "write to", str_copy(checkup->arena, table->path).data);
}
