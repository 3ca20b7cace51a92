// Preloaded into the engine, this kills it just before its Nth call that syncs or removes a file,
// where N is CRASH_AT_CALL. Whatever is durable changes only at those calls.
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void count_call(void) {
    static atomic_long calls;
    const char *fatal = getenv("CRASH_AT_CALL");
    if (fatal && ++calls == strtol(fatal, NULL, 10))
        raise(SIGKILL);
}

// Only the process is lost, so the syncing itself can be spared.
int fsync(int fd) {
    count_call();
    return 0;
}

int fdatasync(int fildes) {
    count_call();
    return 0;
}

int unlink(const char *name) {
    count_call();
    return (int)syscall(SYS_unlinkat, AT_FDCWD, name, 0);
}
