#include "runtime/coordinator.h"

#include <inttypes.h>

#include "base/clock.h"
#include "runtime/layout.h"
#include "runtime/wait.h"

typedef struct {
    Control *control;
    Attempt *attempt;
    Arena *arena;
    Tasks tasks;
    size_t source_count;
    Snapshot *snapshots; // One for each task.
} Coordinator;

static void wake_tasks(const Coordinator *self) {
    for (size_t i = 0; i < self->tasks.count; i++)
        task_wake(self->tasks.items[i]);
}

static void fail_as_late(Control *control, Error *err) {
    error_hint(err, "A server may be stuck or slow. See execution.checkpointing.timeout.");
    err->retryable = true;
    control_fail_locked(control, err);
}

static int64_t timeout_ms_of(const Control *control) {
    return control->store ? control->graph->config->checkpoint_timeout_ms : 0;
}

// Waits, under the lock, for a step that may rightly take any time, such as the end of a huge
// transaction. But a connection that has fallen silent would make that for ever.
static void wait_unless_stuck(Control *control, int64_t began_ms) {
    int64_t timeout_ms = timeout_ms_of(control);
    control_wait(control, timeout_ms > 0 ? clock_after_ms(timeout_ms / 4 + 1) : NO_DEADLINE);
    for (const Wait *wait = control->waits; wait && timeout_ms > 0; wait = wait->next) {
        if (wait->is_patient || clock_steady_ms() - MAX(wait->since_ms, began_ms) < timeout_ms)
            continue;
        Error err;
        error_set(&err, (Span){0}, "%.*s has waited over %" PRId64 " ms for %s",
                  STR_ARG(wait->owner->node->name), timeout_ms, wait->what);
        fail_as_late(control, &err);
    }
}

// This and the other await_ functions return false once the attempt is cancelled.
static bool await_open(Coordinator *self) {
    int64_t began_ms = clock_steady_ms();
    CONTROL_CHANGE(self->control);
    while (!self->attempt->cancelled && self->attempt->tasks_open < self->tasks.count) {
        if (self->control->stop_requested) // No row has been read, so there is nothing to save.
            self->attempt->cancelled = true;
        else
            wait_unless_stuck(self->control, began_ms);
    }
    return !self->attempt->cancelled;
}

static void start_running(Coordinator *self) {
    CONTROL_CHANGE(self->control);
    self->attempt->running = true;
}

static bool await_checkpoint_due(Coordinator *self, int64_t due_ms, int64_t not_before_ms) {
    CONTROL_CHANGE(self->control);
    while (!self->attempt->cancelled && !self->control->stop_requested &&
           !self->attempt->checkpoint_wanted) {
        if (!control_wait(self->control, MAX(due_ms, not_before_ms)))
            break;
    }
    return !self->attempt->cancelled;
}

static void request_checkpoint(Coordinator *self) {
    CONTROL_CHANGE(self->control);
    Attempt *attempt = self->attempt;
    attempt->checkpoint_wanted = false;
    attempt->answers = 0;
    attempt->injections = 0;
    attempt->finished_answers = 0;
    uint64_t epoch = attempt->committed_epoch + 1;
    if (self->control->stop_requested)
        attempt->last_epoch = epoch;
    attempt->requested_epoch = epoch;
    wake_tasks(self);
}

// The clock starts at the injection, which a huge transaction may hold up.
static bool await_answers(Coordinator *self) {
    int64_t began_ms = clock_steady_ms();
    CONTROL_CHANGE(self->control);
    const Attempt *attempt = self->attempt;
    while (!attempt->cancelled && attempt->injections < self->source_count)
        wait_unless_stuck(self->control, began_ms);
    int64_t timeout_ms = timeout_ms_of(self->control);
    int64_t deadline_ms = timeout_ms > 0 ? clock_after_ms(timeout_ms) : NO_DEADLINE;
    while (!attempt->cancelled && attempt->answers < self->tasks.count) {
        if (control_wait(self->control, deadline_ms))
            continue;
        Error err;
        error_set(&err, (Span){0}, "a checkpoint did not complete within %" PRId64 " ms",
                  timeout_ms);
        fail_as_late(self->control, &err);
    }
    return !attempt->cancelled;
}

static uint64_t snapshot_bytes(const Coordinator *self) {
    uint64_t bytes = 0;
    for (size_t task = 0; self->control->store && task < self->tasks.count; task++) {
        const Snapshot *snapshot = &self->snapshots[task];
        for (size_t i = 0; i < snapshot->operators.count; i++)
            bytes += snapshot->operators.items[i].bytes.len;
        for (size_t i = 0; i < snapshot->changes.count; i++)
            bytes += snapshot->changes.items[i].block.len;
    }
    return bytes;
}

static bool complete_checkpoint(Coordinator *self) {
    int64_t began_ms = clock_steady_ms();
    TRY(await_answers(self));
    uint64_t epoch = self->attempt->requested_epoch;
    Store *store = self->control->store;
    Error err;
    if (!dead_letter_file_sync(self->control->dead_letters, &err) ||
        (store && !store_write(store, epoch, self->snapshots, self->tasks.count, &err))) {
        control_fail(self->control, &err);
        return false;
    }
    control_note_checkpoint(self->control, clock_steady_ms() - began_ms, snapshot_bytes(self));
    for (size_t i = 0; i < self->tasks.count; i++)
        arena_free(&self->snapshots[i].arena);
    CONTROL_CHANGE(self->control);
    self->attempt->committed_epoch = epoch;
    wake_tasks(self);
    return true;
}

static bool all_finished(const Coordinator *self) {
    return self->attempt->finished_answers == self->tasks.count;
}

static bool take_checkpoints(Coordinator *self) {
    const JobConfig *config = self->control->graph->config;
    int64_t interval_ms =
        config->checkpoint_interval_ms ? config->checkpoint_interval_ms : INT64_MAX;
    TRY(await_open(self));
    // The first comes before any row, so that where the sources start is never in doubt.
    request_checkpoint(self);
    start_running(self);
    for (;;) {
        int64_t due_ms = clock_after_ms(interval_ms);
        TRY(complete_checkpoint(self));
        if (all_finished(self) || self->attempt->last_epoch != 0)
            return true;
        TRY(await_checkpoint_due(self, due_ms, clock_after_ms(config->checkpoint_min_pause_ms)));
        request_checkpoint(self);
    }
}

static bool await_closed(Coordinator *self) {
    int64_t began_ms = clock_steady_ms();
    CONTROL_CHANGE(self->control);
    self->attempt->ending = true;
    wake_tasks(self);
    while (!self->attempt->cancelled && self->attempt->tasks_closed < self->tasks.count)
        wait_unless_stuck(self->control, began_ms);
    return !self->attempt->cancelled;
}

static JobOutcome run_tasks(Coordinator *self, Error *err) {
    self->snapshots = ARENA_ARRAY(self->arena, Snapshot, self->tasks.count);
    for (size_t i = 0; i < self->tasks.count; i++) {
        self->tasks.items[i]->snapshot = &self->snapshots[i];
        self->source_count += !self->tasks.items[i]->inbox;
        task_start(self->tasks.items[i]);
    }
    bool completed = take_checkpoints(self) && await_closed(self);
    for (size_t i = 0; !completed && i < self->tasks.count; i++)
        task_interrupt(self->tasks.items[i]);
    for (size_t i = 0; i < self->tasks.count; i++) {
        task_join(self->tasks.items[i]);
        arena_free(&self->snapshots[i].arena);
    }
    if (self->attempt->failed) {
        *err = self->attempt->error;
        return JOB_FAILED;
    }
    self->attempt->settled = completed;
    return completed && all_finished(self) ? JOB_FINISHED : JOB_STOPPED;
}

static void begin_attempt(Control *control) {
    CONTROL_CHANGE(control);
    control->attempt = (Attempt){0};
    control->attempt.cancelled = control->cancel_requested;
    control->attempt.committed_epoch = control->store ? store_summary(control->store)->epoch : 0;
}

static void publish_tasks(Control *control, Tasks tasks) {
    CONTROL_CHANGE(control);
    control->attempt.tasks = tasks.items;
    control->attempt.task_count = tasks.count;
}

JobOutcome coordinator_run(Control *control, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    Coordinator self = {.control = control, .attempt = &control->attempt, .arena = arena};
    begin_attempt(control);
    bool laid_out = layout_make(control, arena, &self.tasks, err);
    publish_tasks(control, self.tasks);
    JobOutcome outcome = laid_out ? run_tasks(&self, err) : JOB_FAILED;
    publish_tasks(control, (Tasks){0});
    for (size_t i = 0; i < self.tasks.count; i++)
        task_free(self.tasks.items[i]);
    spill_free(&control->attempt.spill);
    return outcome;
}
