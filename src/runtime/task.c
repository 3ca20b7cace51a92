#include "runtime/task.h"

#include "base/clock.h"
#include "base/thread.h"

enum { MIN_EXPIRY_PERIOD_MS = 100 };

// Calls an operator's callback if it has one, and names the operator if that fails.
#define CALL(op, callback, ...) \
    (!(op)->class->callback || (op)->class->callback(op, __VA_ARGS__) || task_blame(op, err))

bool task_blame(const Operator *culprit, Error *err) {
    if (!culprit->task->error_is_named && culprit->node->name.len > 0)
        error_prefix(err, "%.*s", STR_ARG(culprit->node->name));
    culprit->task->error_is_named = true;
    return false;
}

bool task_fail_cancelled(Error *err) {
    return FAIL(err, "the job was cancelled");
}

static bool broadcast(Task *task, Message message, Error *err) {
    return exchange_broadcast(&task->exchange, message) || task_fail_cancelled(err);
}

bool task_pass_watermark(Task *task, Operator *first, int64_t time_ms, Error *err) {
    for (Operator *op = first; op; op = op->link->next) {
        TRY(CALL(op, drain, err));
        TRY(CALL(op, watermark, time_ms, err));
    }
    return broadcast(task, (Message){.kind = MESSAGE_WATERMARK, .time_ms = time_ms}, err);
}

static bool commit_if_durable(Task *task, Error *err) {
    uint64_t epoch = task->control->attempt.committed_epoch;
    if (epoch == task->committed_epoch)
        return true;
    task->committed_epoch = epoch;
    for (size_t i = 0; i < task->chain.count; i++)
        TRY(CALL(task->chain.items[i], commit, epoch, err));
    return true;
}

static bool snapshot_operator(Operator *op, uint64_t epoch, Snapshot *out, Error *err) {
    CLEANUP(buffer_free) Buffer bytes = {0};
    TRY(CALL(op, snapshot, epoch, &bytes, err));
    if (bytes.len > 0) {
        Str copy = str_copy(out->arena, buffer_str(&bytes));
        ARRAY_PUSH(out->arena, &out->operators,
                   (OperatorState){op->node->state_id, op->instance, copy});
    }
    for (uint32_t i = 0; i < op->link->tables.count; i++)
        keyed_table_snapshot(op->link->tables.items[i], (GroupId){op->node->state_id, i, 0}, out);
    return true;
}

static void report_injection(Task *task) {
    CONTROL_CHANGE(task->control);
    task->control->attempt.injections++;
}

static void report_answer(Task *task) {
    CONTROL_CHANGE(task->control);
    Attempt *attempt = &task->control->attempt;
    attempt->answers++;
    attempt->finished_answers += task->finished;
}

static bool pass_barrier(Task *task, uint64_t epoch, Error *err) {
    if (!task->inbox)
        report_injection(task);
    TRY(commit_if_durable(task, err));
    *task->snapshot = (Snapshot){.arena = arena_new()};
    for (size_t i = 0; i < task->chain.count; i++)
        TRY(CALL(task->chain.items[i], drain, err));
    if (!task->finished)
        TRY(broadcast(task, (Message){.kind = MESSAGE_BARRIER, .epoch = epoch}, err));
    for (size_t i = 0; i < task->chain.count; i++)
        TRY(snapshot_operator(task->chain.items[i], epoch, task->snapshot, err));
    task->answered_epoch = epoch;
    report_answer(task);
    return true;
}

static bool finish(Task *task, Error *err) {
    for (size_t i = 0; i < task->chain.count; i++) {
        TRY(CALL(task->chain.items[i], drain, err));
        TRY(CALL(task->chain.items[i], finish, err));
    }
    task->finished = true;
    task->in_transaction = false;
    if (!task->exchange.consumer) // A sink publishes the last of its output when that commits.
        operator_request_checkpoint(task->chain.items[0]);
    return broadcast(task, (Message){.kind = MESSAGE_END}, err);
}

static bool poll_source(Task *task, bool *busy, Error *err) {
    SourceProgress progress = {.in_transaction = task->in_transaction};
    TRY(CALL(task->chain.items[0], poll, &progress, err));
    // The end of a transaction may let a barrier in, so look again before sleeping.
    *busy = progress.status != SOURCE_WAITING || task->in_transaction != progress.in_transaction;
    task->in_transaction = progress.in_transaction;
    return progress.status != SOURCE_ENDED || finish(task, err);
}

static bool read_inbox(Task *task, bool *busy, Error *err) {
    Message message;
    *busy = inbox_take(task->inbox, &message);
    if (!*busy)
        return true;
    switch (message.kind) {
    case MESSAGE_BATCH: {
        CLEANUP(batch_free) Batch *batch = message.batch;
        return CALL(task->chain.items[0], push, batch, err);
    }
    case MESSAGE_WATERMARK:
        return task_pass_watermark(task, task->chain.items[0], message.time_ms, err);
    case MESSAGE_BARRIER:
        return pass_barrier(task, message.epoch, err);
    case MESSAGE_END:
        return finish(task, err);
    }
    UNREACHABLE();
}

static bool wake_operators(Task *task, Error *err) {
    for (size_t i = 0; i < task->chain.count; i++)
        if (atomic_exchange(&task->chain.items[i]->link->woken, false))
            TRY(CALL(task->chain.items[i], wake, err));
    return true;
}

static bool step(Task *task, bool *busy, Error *err) {
    const Attempt *attempt = &task->control->attempt;
    TRY(commit_if_durable(task, err));
    bool stopped = attempt->last_epoch != 0 && task->answered_epoch == attempt->last_epoch;
    if (stopped)
        return true;
    TRY(wake_operators(task, err));

    // A task that no barrier can reach, being a source or past its input's end, makes its own.
    uint64_t requested = attempt->requested_epoch;
    if ((!task->inbox || task->finished) && requested > task->answered_epoch &&
        !task->in_transaction) {
        *busy = true;
        return pass_barrier(task, requested, err);
    }
    if (task->finished)
        return true;
    return task->inbox ? read_inbox(task, busy, err) : poll_source(task, busy, err);
}

static bool run(Task *task, Error *err) {
    const Attempt *attempt = &task->control->attempt;
    while (!attempt->cancelled) {
        if (attempt->ending)
            return commit_if_durable(task, err);
        bool busy = false;
        TRY(step(task, &busy, err));
        uv_run(&task->loop, busy ? UV_RUN_NOWAIT : UV_RUN_ONCE);
    }
    return true;
}

static bool restore_state(void *context, const OperatorState *state, Error *err) {
    Operator *op = context;
    if (state->instance % op->node->parallelism != op->instance || !op->class->restore)
        return true;
    ByteReader reader = {.input = state->bytes};
    return op->class->restore(op, &reader, err);
}

static void expire_state(uv_timer_t *timer) {
    const Task *task = timer->data;
    for (size_t i = 0; i < task->chain.count; i++) {
        const OperatorLink *link = task->chain.items[i]->link;
        for (size_t table = 0; table < link->tables.count; table++)
            keyed_table_expire(link->tables.items[table], clock_epoch_ms());
    }
}

static bool open_chain(Task *task, Error *err) {
    Store *store = task->control->store;
    for (size_t i = task->chain.count; i > 0; i--) {
        Operator *op = task->chain.items[i - 1];
        if (store && !store_read_operator(store, op->node->state_id, restore_state, op, err))
            return task_blame(op, err);
        TRY(CALL(op, open, err));
    }
    int64_t ttl_ms = task->control->graph->config->state_ttl_ms;
    if (ttl_ms > 0) {
        uint64_t period_ms = (uint64_t)MAX(ttl_ms / 4, MIN_EXPIRY_PERIOD_MS);
        uv_update_time(&task->loop);
        uv_timer_start(&task->expiry_timer, expire_state, period_ms, period_ms);
    }
    return true;
}

static bool await_turn_to_open(Task *task) {
    CONTROL_CHANGE(task->control);
    const Attempt *attempt = &task->control->attempt;
    while (!attempt->cancelled && attempt->tasks_open < task->number)
        control_wait(task->control, NO_DEADLINE);
    return !attempt->cancelled;
}

static void await_running(Task *task) {
    CONTROL_CHANGE(task->control);
    Attempt *attempt = &task->control->attempt;
    attempt->tasks_open++;
    uv_cond_broadcast(&task->control->changed);
    while (!attempt->cancelled && !attempt->running)
        control_wait(task->control, NO_DEADLINE);
}

static bool open_and_run(Task *task, Error *err) {
    if (!await_turn_to_open(task))
        return true;
    TRY(open_chain(task, err));
    await_running(task);
    return run(task, err);
}

static void close_chain(Task *task) {
    uv_mutex_lock(&task->closing_lock);
    task->closing = true;
    uv_mutex_unlock(&task->closing_lock);
    for (size_t i = 0; i < task->chain.count; i++) {
        Operator *op = task->chain.items[i];
        if (op->class->close)
            op->class->close(op);
        for (size_t table = 0; table < op->link->tables.count; table++)
            keyed_table_free(&op->link->tables.items[table]);
    }
}

static void interrupt_chain(Task *task) {
    uv_mutex_lock(&task->closing_lock);
    for (size_t i = 0; !task->closing && i < task->chain.count; i++)
        if (task->chain.items[i]->class->interrupt)
            task->chain.items[i]->class->interrupt(task->chain.items[i]);
    uv_mutex_unlock(&task->closing_lock);
}

static void task_main(void *context) {
    Task *task = context;
    Error err;
    if (!open_and_run(task, &err))
        control_fail(task->control, &err);
    // This task may get to `close` before the coordinator gets to it, and would wait there.
    if (task->control->attempt.cancelled)
        interrupt_chain(task);
    close_chain(task);
    CONTROL_CHANGE(task->control);
    task->control->attempt.tasks_closed++;
}

static Operator *add_operator(Task *task, const Node *node, size_t instance) {
    Operator *op = arena_alloc(task->arena, MAX(node->class->size, sizeof(Operator)));
    *op = (Operator){.class = node->class,
                     .node = node,
                     .job = task->control->graph->config,
                     .instance = instance,
                     .task = task,
                     .link = ARENA_NEW(task->arena, OperatorLink)};
    uv_timer_init(&task->loop, &op->link->timer);
    op->link->timer.data = op;
    return op;
}

bool task_new(Control *control, const Node *const *nodes, size_t node_count, size_t instance,
              Task **out, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    Task *task = ARENA_NEW(arena, Task);
    int status = uv_loop_init(&task->loop);
    if (status == 0)
        status = uv_async_init(&task->loop, &task->doorbell, NULL);
    if (status < 0)
        return FAIL(err, "cannot start a task: %s", uv_strerror(status));
    task->arena = arena_retain(arena);
    task->control = control;
    task->answered_epoch = control->attempt.committed_epoch;
    uv_timer_init(&task->loop, &task->expiry_timer);
    task->expiry_timer.data = task;
    uv_mutex_init(&task->closing_lock);
    for (size_t i = 0; i < node_count; i++) {
        ARRAY_PUSH(arena, &task->chain, add_operator(task, nodes[i], instance));
        if (i > 0)
            task->chain.items[i - 1]->link->next = task->chain.items[i];
    }
    *out = task;
    return true;
}

void task_start(Task *task) {
    thread_start(&task->thread, task_main, task);
}

void task_wake(void *task) {
    uv_async_send(&((Task *)task)->doorbell);
}

void task_interrupt(Task *task) {
    if (task->inbox)
        inbox_cancel(task->inbox);
    interrupt_chain(task);
    task_wake(task);
}

void task_join(Task *task) {
    uv_thread_join(&task->thread);
}

static void close_handle(uv_handle_t *handle, void *unused) {
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void task_free(Task *task) {
    uv_walk(&task->loop, close_handle, NULL);
    uv_run(&task->loop, UV_RUN_DEFAULT);
    uv_loop_close(&task->loop);
    uv_mutex_destroy(&task->closing_lock);
    inbox_free(&task->inbox);
    arena_free(&task->arena);
}
