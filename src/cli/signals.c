#include "cli/signals.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"

enum { CANCEL_GRACE_S = 2, ECHO_MS = 200, SIGNAL_STATUS_BASE = 128 };

static struct {
    pthread_mutex_t lock; // Guards `handle`.
    void (*handle)(int number, void *context);
    void *context;
    bool forceful;
    sigset_t signals;
    atomic_int first;
} watcher = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void *watch(void *unused) {
    int64_t first_ms = 0;
    for (int number; sigwait(&watcher.signals, &number) == 0;) {
        // A supervisor such as timeout(1) signals the process and then its group: one request.
        if (watcher.forceful && number == watcher.first && clock_steady_ms() - first_ms < ECHO_MS)
            continue;
        bool is_repeat = watcher.first != 0;
        if (!is_repeat) {
            watcher.first = number;
            first_ms = clock_steady_ms();
        }
        pthread_mutex_lock(&watcher.lock);
        if (watcher.handle)
            watcher.handle(number, watcher.context);
        pthread_mutex_unlock(&watcher.lock);
        if (is_repeat && watcher.forceful) {
            // A job may be stuck where it cannot be woken, as in a write to a full pipe. Leaving
            // it there is as safe as any other crash.
            sleep(CANCEL_GRACE_S);
            _exit(signals_exit_status());
        }
    }
    return NULL;
}

void signals_watch(void (*handle)(int number, void *context), void *context, bool forceful) {
    watcher.handle = handle;
    watcher.context = context;
    watcher.forceful = forceful;
    sigemptyset(&watcher.signals);
    sigaddset(&watcher.signals, SIGINT);
    sigaddset(&watcher.signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &watcher.signals, NULL);
    pthread_t thread;
    int status = pthread_create(&thread, NULL, watch, NULL);
    ASSERT(status == 0);
    pthread_detach(thread);
}

void signals_unwatch(void) {
    pthread_mutex_lock(&watcher.lock);
    watcher.handle = NULL;
    pthread_mutex_unlock(&watcher.lock);
}

int signals_exit_status(void) {
    return SIGNAL_STATUS_BASE + watcher.first;
}
