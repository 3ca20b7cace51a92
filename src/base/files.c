#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/str.h"

bool folder_create(const char *path, Error *err) {
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    CLEANUP(arena_free) Arena *scratch = arena_new();
    const char *parent = dirname(arena_copy(scratch, path, strlen(path) + 1));
    if (strcmp(parent, path) != 0)
        TRY(folder_create(parent, err));
    if (mkdir(path, 0777) == 0)
        return folder_sync(parent, err);
    int cause = errno;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) // Another thread was quicker.
        return true;
    return FAIL(err, "cannot create folder \"%s\": %s", path, strerror(cause));
}

bool folder_sync(const char *path, Error *err) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced = folder >= 0 && fsync(folder) == 0;
    int cause = errno;
    if (folder >= 0)
        close(folder);
    return synced || FAIL(err, "cannot sync folder \"%s\": %s", path, strerror(cause));
}
