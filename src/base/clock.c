#include "base/clock.h"

#include <time.h>

static int64_t read_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_steady_ms(void) {
    return read_ms(CLOCK_MONOTONIC);
}

int64_t clock_epoch_ms(void) {
    return read_ms(CLOCK_REALTIME);
}

int64_t clock_after_ms(int64_t delay_ms) {
    int64_t then_ms;
    return __builtin_add_overflow(clock_steady_ms(), delay_ms, &then_ms) ? INT64_MAX : then_ms;
}
