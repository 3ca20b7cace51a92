#include "runtime/control.h"

#include "base/thread.h"

Control *control_lock(Control *control) {
    uv_mutex_lock(&control->lock);
    return control;
}

void control_signal_and_unlock(Control **control) {
    uv_cond_broadcast(&(*control)->changed);
    uv_mutex_unlock(&(*control)->lock);
}

bool control_wait(Control *control, int64_t deadline_ms) {
    return thread_wait_until(&control->changed, &control->lock, deadline_ms);
}

void control_fail(Control *control, const Error *err) {
    CONTROL_CHANGE(control);
    control_fail_locked(control, err);
}

void control_fail_locked(Control *control, const Error *err) {
    Attempt *attempt = &control->attempt;
    if (attempt->cancelled)
        return;
    attempt->cancelled = true;
    attempt->failed = true;
    attempt->error = *err;
}
