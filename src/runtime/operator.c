// What the runtime does for an operator that asks: see operator.h.
#include "base/clock.h"
#include "runtime/detached.h"
#include "runtime/sweep.h"
#include "runtime/task_state.h"

Operator *operator_detached(Arena *arena, const OperatorClass *class, const Node *node,
                            const JobConfig *job, Operator *next) {
    Operator *self = arena_alloc(arena, class->size);
    *self = (Operator){class, node, job, .link = ARENA_NEW(arena, OperatorLink)};
    self->link->next = next;
    return self;
}

bool operator_emit(Operator *self, const Batch *borrowed, Error *err) {
    if (!self->task)
        return borrowed->rows == 0 ||
               self->link->next->class->push(self->link->next, borrowed, err);
    if (self->task->control->attempt.cancelled)
        return task_fail_cancelled(err);
    TRY(task_state_check(self->task, err));
    if (borrowed->rows == 0)
        return true;
    ASSERT(borrowed->table || borrowed->column_count == self->node->schema.count);
    metric_add(self->link->rows_out, (int64_t)borrowed->rows);
    if (self->link->next)
        return task_push(self->link->next, borrowed, false, err);
    return exchange_send(self->link->exchange, borrowed, self->node->changelog) ||
           task_fail_cancelled(err);
}

static bool emit_message(Operator *self, Message message, Error *err) {
    return task_pass(self->link->next, self->link->exchange, message, err);
}

bool operator_emit_watermark(Operator *self, int64_t time_ms, Error *err) {
    return emit_message(self, (Message){.kind = MESSAGE_WATERMARK, .time_ms = time_ms}, err);
}

bool operator_emit_idle(Operator *self, Error *err) {
    return emit_message(self, (Message){.kind = MESSAGE_IDLE}, err);
}

bool operator_emit_schema_change(Operator *self, const SchemaChange *borrowed, Error *err) {
    if (!self->task)
        return self->link->next->class->schema_change(self->link->next, borrowed, err);
    return task_pass_schema_change(self->link->next, borrowed, err);
}

Operator *operator_companion(const Operator *self, size_t index) {
    return index < self->task->chain_count ? self->task->operators.items[index] : NULL;
}

Splits *operator_splits(const Operator *self) {
    return &self->task->splits;
}

void operator_wake(Operator *self) {
    self->link->woken = true;
    if (self->task)
        task_wake(self->task);
}

static void on_timer(uv_timer_t *timer) {
    operator_wake(timer->data);
}

void operator_wake_after(Operator *self, int64_t delay_ms) {
    if (delay_ms < 0) {
        uv_timer_stop(&self->link->timer);
        return;
    }
    uv_update_time(&self->task->loop);
    uv_timer_start(&self->link->timer, on_timer, (uint64_t)delay_ms, 0);
}

bool operator_pause(Operator *self, int64_t delay_ms) {
    if (!self->task) {
        uv_sleep((unsigned)delay_ms);
        return true;
    }
    Control *control = control_lock(self->task->control);
    int64_t deadline_ms = clock_after_ms(delay_ms);
    bool waiting = true;
    while (waiting && !control->attempt.cancelled && !self->task->closing)
        waiting = control_wait(control, deadline_ms);
    uv_mutex_unlock(&control->lock);
    return !control->attempt.cancelled && !self->task->closing;
}

void operator_request_checkpoint(Operator *self) {
    CONTROL_CHANGE(self->task->control);
    self->task->control->attempt.checkpoint_wanted = true;
}

bool operator_can_sweep(const Operator *source, Error *err) {
    return source->job->sweeper->can_sweep(source->task->control->graph, source, err);
}

bool operator_is_ending(const Operator *self) {
    Control *control = control_lock(self->task->control);
    bool ending = control->stop_requested || control->attempt.cancelled;
    uv_mutex_unlock(&control->lock);
    return ending;
}

bool operator_sweep(const Operator *source, TableChooser wants, void *context, bool *completed,
                    Error *err) {
    SweepRequest request = {source->task->control->graph, source, wants, context};
    return source->job->sweeper->sweep(&request, completed, err);
}

const char *operator_state_folder(const Operator *self) {
    return self->task ? self->task->control->state_folder.data : NULL;
}

const char *operator_job_id(const Operator *self) {
    return self->task->control->job_id.data;
}
