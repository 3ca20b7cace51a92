// Preloaded into the engine, this makes its files fail.
//
// With CRASH_AT_CALL=N it is killed just before its Nth call that syncs or removes a file. Whatever
// is durable changes only at those calls.
//
// FAULTY_FOLDER names a folder, and FAULT_SWITCH a symbolic link. While that link reads "full",
// "write" or "sync", the folder's disk is full, or fails to write, or fails to sync.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void count_call(void) {
    static atomic_long calls;
    const char *fatal = getenv("CRASH_AT_CALL");
    if (fatal && ++calls == strtol(fatal, NULL, 10))
        raise(SIGKILL);
}

static bool link_starts_with(const char *link, const char *start) {
    char target[PATH_MAX] = {0};
    return link && readlink(link, target, sizeof target - 1) > 0 &&
           strncmp(target, start, strlen(start)) == 0;
}

static bool suffers(int fd, const char *fault) {
    const char *folder = getenv("FAULTY_FOLDER");
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return folder && link_starts_with(getenv("FAULT_SWITCH"), fault) &&
           link_starts_with(link, folder);
}

static int fail_with(int cause) {
    errno = cause;
    return -1;
}

// A full disk takes the start of a long write, and so leaves a torn one behind.
static ssize_t write_as_allowed(long call, int fd, const void *bytes, size_t size, off64_t offset) {
    enum { TORN_BYTES = 512 };
    if (suffers(fd, "write"))
        return fail_with(EIO);
    if (!suffers(fd, "full"))
        return syscall(call, fd, bytes, size, offset);
    return size > TORN_BYTES ? syscall(call, fd, bytes, size / 2, offset) : fail_with(ENOSPC);
}

ssize_t write(int fd, const void *buf, size_t n) {
    return write_as_allowed(SYS_write, fd, buf, n, 0);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset) {
    return write_as_allowed(SYS_pwrite64, fd, buf, n, offset);
}

// Only the process is ever lost, so the syncing itself can be spared.
int fsync(int fd) {
    count_call();
    return suffers(fd, "sync") ? fail_with(EIO) : 0;
}

int fdatasync(int fildes) {
    return fsync(fildes);
}

int unlink(const char *name) {
    count_call();
    return (int)syscall(SYS_unlinkat, AT_FDCWD, name, 0);
}
