// thread.h: what libuv's threads lack.
#pragma once

#include <stdbool.h>
#include <uv.h>

// Like memory, threads do not run out: the process ends if they do.
void thread_start(uv_thread_t *thread, void (*body)(void *context), void *context);
// Waits for a signal or for a time on the steady clock. False, at once, if that time has come.
bool thread_wait_until(uv_cond_t *condition, uv_mutex_t *lock, int64_t deadline_ms);
