#include <stdio.h>

#include "base/clock.h"
#include "runtime/task.h"

const char *job_phase_name(JobPhase phase) {
    static const char *const names[] = {"starting", "running", "restarting", "stopping"};
    return names[phase];
}

static void consider(JobStatus *status, int64_t waited_ms, const Node *waiter, const char *what) {
    if (waited_ms <= status->waited_ms)
        return;
    status->waited_ms = waited_ms;
    status->waiter = waiter;
    snprintf(status->waiting_for, sizeof status->waiting_for, "%s", what);
}

static bool has_said_why(const Control *control, const Operator *op) {
    for (const Wait *wait = control->waits; wait; wait = wait->next)
        if (wait->owner == op)
            return true;
    return false;
}

// A task that waits for room is only a victim: the cause lies further down.
static void consider_task(JobStatus *status, const Control *control, const Task *task) {
    const Operator *op = task->activity.running;
    bool is_blocked = task->activity.kind == SPENT_BLOCKED;
    if (!op || has_said_why(control, op) ||
        (is_blocked && !op->link->next && op->link->exchange->consumer))
        return;
    uint64_t since_ns = task->activity.since_ns;
    const char *what = is_blocked ? "its work in flight" : "one step of its work to end";
    consider(status, (int64_t)((uv_hrtime() - since_ns) / 1000000), op->node,
             control->attempt.running ? what : "its state to load and its connections to open");
}

static JobPhase phase_of(const Control *control) {
    if (control->stop_requested || control->cancel_requested || control->attempt.ending)
        return PHASE_STOPPING;
    if (control->failing_since_ms)
        return PHASE_RESTARTING;
    return control->attempt.running ? PHASE_RUNNING : PHASE_STARTING;
}

void control_read_status(Control *control, JobStatus *out) {
    control_lock(control);
    int64_t now_ms = clock_steady_ms();
    *out = control->status;
    out->phase = phase_of(control);
    out->waited_ms = control->failing_since_ms ? MAX(now_ms - control->failing_since_ms, 1) : 0;
    for (const Wait *wait = control->waits; wait; wait = wait->next)
        consider(out, now_ms - wait->since_ms, wait->owner->node, wait->what);
    for (size_t i = 0; i < control->attempt.task_count; i++)
        consider_task(out, control, control->attempt.tasks[i]);
    uv_mutex_unlock(&control->lock);
}

void control_note_checkpoint(Control *control, int64_t duration_ms, uint64_t bytes) {
    control_lock(control);
    JobStatus *status = &control->status;
    memmove(status->recent + 1, status->recent, sizeof status->recent - sizeof status->recent[0]);
    status->recent[0] =
        (CheckpointRecord){++status->checkpoints, clock_epoch_ms(), duration_ms, bytes};
    control->failing_since_ms = 0;
    uv_mutex_unlock(&control->lock);
}

void control_note_restart(Control *control, const Error *cause) {
    control_lock(control);
    control->status.restarts++;
    snprintf(control->status.waiting_for, sizeof control->status.waiting_for,
             "a restart to succeed, after: %.450s", cause->message);
    if (!control->failing_since_ms)
        control->failing_since_ms = clock_steady_ms();
    uv_mutex_unlock(&control->lock);
}
