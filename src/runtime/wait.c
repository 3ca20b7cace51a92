#include "runtime/wait.h"

#include <stdio.h>

#include "base/clock.h"
#include "runtime/task.h"

void wait_begin(Wait *wait, const Operator *owner, const char *what, ...) {
    if (!owner || !owner->task)
        return;
    Control *control = control_lock(owner->task->control);
    va_list arguments;
    va_start(arguments, what);
    vsnprintf(wait->what, sizeof wait->what, what, arguments);
    va_end(arguments);
    if (!wait->owner) {
        wait->owner = owner;
        wait->since_ms = clock_steady_ms();
        wait->next = control->waits;
        control->waits = wait;
    }
    uv_mutex_unlock(&control->lock);
}

void wait_note_progress(const Operator *owner) {
    if (!owner || !owner->task)
        return;
    Control *control = control_lock(owner->task->control);
    for (Wait *wait = control->waits; wait; wait = wait->next)
        if (wait->owner == owner)
            wait->since_ms = clock_steady_ms();
    uv_mutex_unlock(&control->lock);
}

void wait_end(Wait *wait) {
    if (!wait->owner)
        return;
    Control *control = control_lock(wait->owner->task->control);
    Wait **link = &control->waits;
    while (*link != wait)
        link = &(*link)->next;
    *link = wait->next;
    uv_mutex_unlock(&control->lock);
    wait->owner = NULL;
}
