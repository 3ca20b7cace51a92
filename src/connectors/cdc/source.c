#include "connectors/cdc/source.h"

#include "base/clock.h"
#include "base/log.h"
#include "connectors/cdc/log_reader.h"
#include "connectors/cdc/run_plan.h"
#include "connectors/cdc/snapshot.h"
#include "runtime/work_queue.h"

enum { BLOCKS_DECODING = 4, INLINE_DECODE_BYTES = 16 << 10, SLICES_PER_SECOND = 20 };

typedef struct {
    Operator base;
    const CdcConfig *config;
    CdcSessionGroup sessions;
    Arena *arena;
    RunPlan plan;
    CdcSession *questions;

    Snapshot *snapshot; // NULL once it is complete.
    LogReader *reader;
    WorkQueue *decoders;
    Error *log_failure; // It counts once the blocks before it have been emitted.

    // These three are what the rows emitted so far lead to, between transactions.
    Buffer position; // Encoded.
    Buffer history;
    Buffer prepared;
    bool in_transaction;
    bool replaying; // The log reader has yet to catch up with `position`.

    Batch *unsent; // Held back by the rate limit, from row `sent` on.
    size_t sent;
    double next_send_ms;

    bool announced;
    bool saved_complete; // The last checkpoint was taken after the snapshot.
    bool repeatable;     // Such a checkpoint is durable.
} CdcSource;

static Arena *arena_of(CdcSource *self) {
    if (!self->arena)
        self->arena = arena_new();
    return self->arena;
}

static bool source_restore(Operator *base, ByteReader *state, Error *err) {
    CdcSource *self = (CdcSource *)base;
    Arena *arena = arena_of(self);
    ByteReader copy = {str_copy(arena, state->input), state->offset};
    SourceState *restored = ARENA_NEW(arena, SourceState);
    TRY(source_state_decode(arena, &copy, restored, err));
    state->offset = copy.offset;
    self->plan.restored = restored;
    return true;
}

static void set_bytes(Buffer *buffer, Str bytes) {
    buffer->len = 0;
    buffer_append_str(buffer, bytes);
}

static LogPosition position_of(const CdcSource *self) {
    LogPosition position;
    Error err;
    bool decoded =
        log_position_decode(&(ByteReader){buffer_str(&self->position), 0}, &position, &err);
    ASSERT(decoded);
    return position;
}

static void run_decoder(Operator *owner, size_t thread, void *block) {
    log_block_decode(owner->node, block);
}

static void discard_block(void *item) {
    LogBlock *block = item;
    log_block_free(&block);
}

static void start_reader(CdcSource *self) {
    const RunPlan *plan = &self->plan;
    Str prepared = plan->restored ? plan->restored->prepared : (Str){0};
    set_bytes(&self->prepared, prepared);
    schema_history_encode(&self->history, plan->history);
    self->decoders =
        work_queue_new(&self->base, (WorkClass){WORK_SHARED_POOL, run_decoder, discard_block});
    LogStart start = {plan->position, plan->replay_from, plan->bound,  prepared,
                      plan->history,  self->questions,   &plan->unread};
    self->reader = log_reader_start(&self->base, &self->sessions, &start);
}

static bool source_open(Operator *base, Error *err) {
    CdcSource *self = (CdcSource *)base;
    RunPlan *plan = &self->plan;
    self->config = base->node->config;
    self->questions = cdc_session_new(base, &self->sessions);
    plan->arena = arena_of(self);
    plan->uses_log = self->config->startup != STARTUP_SNAPSHOT;
    TRY(run_plan_make(self->questions, plan, err));
    log_position_encode(&self->position, &plan->position);
    self->replaying = plan->replay_from.file.len > 0;
    if (plan->uses_log)
        start_reader(self);
    if (plan->unread.count > 0)
        self->snapshot = snapshot_new(
            base, &self->sessions, &(SnapshotPlan){&plan->unread, plan->frontier, plan->uses_log});
    return true;
}

// Rows from `start` on, up to `limit`, or one more to keep the halves of an update together.
static Batch *slice(const Batch *batch, size_t start, size_t limit) {
    size_t count = MIN(limit, batch->rows - start);
    if (count == batch->rows)
        return batch_retain(batch);
    count += batch_kind(batch, start + count - 1) == ROW_UPDATE_BEFORE;
    CLEANUP(arena_free) Arena *arena = arena_new();
    uint32_t *rows = ARENA_ARRAY(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)(start + i);
    return batch_select(batch, (Selection){rows, count});
}

// Emits as much of the unsent batch as the rate limit allows.
static bool send(CdcSource *self, Error *err) {
    int64_t rate = self->config->rate_limit;
    double now_ms = rate ? (double)clock_steady_ms() : 0;
    if (now_ms < self->next_send_ms) {
        operator_wake_after(&self->base, (int64_t)(self->next_send_ms - now_ms) + 1);
        return true;
    }
    size_t limit = rate ? (size_t)(rate / SLICES_PER_SECOND + 1) : SIZE_MAX;
    CLEANUP(batch_free) Batch *batch = slice(self->unsent, self->sent, limit);
    self->sent += batch->rows;
    if (self->sent == self->unsent->rows)
        batch_free(&self->unsent);
    if (rate) {
        // Time lost to a late timer is made up, but idle time is not saved up.
        self->next_send_ms = MAX(self->next_send_ms, now_ms - 1000.0 / SLICES_PER_SECOND) +
                             1000.0 * (double)batch->rows / (double)rate;
        operator_wake(&self->base);
    }
    return operator_emit(&self->base, batch, err);
}

static Batch *without_kinds(const Batch *batch, unsigned kinds) {
    uint32_t *rows = ARENA_ARRAY(batch->arena, uint32_t, batch->rows);
    size_t count = 0;
    for (size_t row = 0; row < batch->rows; row++)
        if (!(kinds >> batch_kind(batch, row) & 1))
            rows[count++] = (uint32_t)row;
    return batch_select(batch, (Selection){rows, count});
}

// Takes the batch.
static bool emit(CdcSource *self, Batch *batch, Error *err) {
    metadata_fill_kinds(self->base.node, batch);
    if (self->config->append_only)
        batch->kinds = NULL;
    self->unsent = batch;
    self->sent = 0;
    return send(self, err);
}

static bool use_block(CdcSource *self, LogBlock *block, Error *err) {
    if (block->failure) {
        *err = *block->failure;
        return false;
    }
    if (self->snapshot)
        TRY(snapshot_route(self->snapshot, block, err));
    self->in_transaction = !block->complete && !block->replayed;
    self->replaying = block->replayed;
    if (block->replayed)
        return true;
    if (block->complete) {
        self->position.len = 0;
        log_position_encode(&self->position, &block->end);
    }
    if (block->history.data)
        set_bytes(&self->history, block->history);
    if (block->prepared.data)
        set_bytes(&self->prepared, block->prepared);
    if (!block->batch)
        return true;
    unsigned skipped = self->config->skipped_kinds;
    Batch *batch = skipped ? without_kinds(block->batch, skipped) : batch_retain(block->batch);
    batch->repeatable = self->repeatable;
    return emit(self, batch, err);
}

// The next block, decoded. A small one that nothing waits before is not worth another thread.
static bool next_block(CdcSource *self, LogBlock **out, Error *err) {
    while (!self->log_failure && work_queue_length(self->decoders) < BLOCKS_DECODING) {
        LogBlock *block;
        if (!log_reader_take(self->reader, &block, err)) {
            self->log_failure = arena_copy(self->arena, err, sizeof *err);
            break;
        }
        if (!block)
            break;
        block->wants_origins = self->snapshot != NULL;
        if (work_queue_length(self->decoders) == 0 && block->bytes < INLINE_DECODE_BYTES) {
            log_block_decode(self->base.node, block);
            *out = block;
            return true;
        }
        work_queue_give(self->decoders, block);
    }
    *out = work_queue_take(self->decoders);
    if (*out || !self->log_failure || work_queue_length(self->decoders) > 0)
        return true;
    *err = *self->log_failure;
    return false;
}

static bool poll_snapshot(CdcSource *self, bool *worked, Error *err) {
    LogPosition reached = position_of(self);
    bool was_emitting = snapshot_is_emitting(self->snapshot);
    Batch *batch;
    TRY(snapshot_poll(self->snapshot, &reached, &batch, err));
    *worked = batch || was_emitting;
    if (snapshot_is_complete(self->snapshot)) {
        snapshot_free(&self->snapshot);
        operator_request_checkpoint(&self->base);
    }
    return !batch || emit(self, batch, err);
}

static void announce(CdcSource *self) {
    CLEANUP(buffer_free) Buffer text = {0};
    LogPosition position = position_of(self);
    log_position_format(&text, &position);
    log_info("%.*s: streaming from %s", STR_ARG(self->base.node->name), buffer_c_string(&text));
    self->announced = true;
}

static bool has_ended(const CdcSource *self) {
    if (!self->reader)
        return true;
    LogPosition position = position_of(self);
    return self->plan.bound && log_position_mark(&position) >= self->plan.bound;
}

static bool step(CdcSource *self, SourceStatus *status, Error *err) {
    *status = SOURCE_WAITING;
    if (self->unsent)
        return send(self, err);
    bool worked = false;
    if (self->snapshot && !self->in_transaction && !self->replaying)
        TRY(poll_snapshot(self, &worked, err));
    if (worked) {
        *status = SOURCE_READY;
        return true;
    }
    if (!self->snapshot && self->reader && !self->announced)
        announce(self);
    if (!self->snapshot && !self->in_transaction && has_ended(self)) {
        *status = SOURCE_ENDED;
        return true;
    }
    CLEANUP(log_block_free) LogBlock *block = NULL;
    if (self->reader)
        TRY(next_block(self, &block, err));
    if (!block)
        return true;
    *status = SOURCE_READY;
    return use_block(self, block, err);
}

static bool source_poll(Operator *base, SourceProgress *progress, Error *err) {
    CdcSource *self = (CdcSource *)base;
    TRY(step(self, &progress->status, err));
    progress->in_transaction = self->in_transaction || self->unsent ||
                               (self->snapshot && snapshot_is_emitting(self->snapshot));
    return true;
}

static bool source_snapshot(Operator *base, uint64_t epoch, Buffer *out, Error *err) {
    CdcSource *self = (CdcSource *)base;
    CLEANUP(arena_free) Arena *arena = arena_new();
    SourceState state = {position_of(self), self->plan.bound, buffer_str(&self->history),
                         buffer_str(&self->prepared)};
    if (self->snapshot) {
        const RangeKeys *tables = &self->plan.unread;
        size_t first;
        snapshot_progress(self->snapshot, &first, &state.frontier);
        state.signature = tables->items[first].signature;
        for (size_t i = first; i < tables->count; i++)
            ARRAY_PUSH(arena, &state.unread, tables->items[i].table);
    }
    source_state_encode(out, &state);
    self->saved_complete = !self->snapshot;
    return true;
}

static bool source_commit(Operator *base, uint64_t epoch, Error *err) {
    CdcSource *self = (CdcSource *)base;
    self->repeatable = self->saved_complete;
    return true;
}

static void source_interrupt(Operator *base) {
    cdc_session_group_interrupt(&((CdcSource *)base)->sessions);
}

static void source_close(Operator *base) {
    CdcSource *self = (CdcSource *)base;
    cdc_session_group_interrupt(&self->sessions);
    snapshot_free(&self->snapshot);
    work_queue_free(&self->decoders);
    log_reader_free(&self->reader);
    schema_history_free(&self->plan.history);
    cdc_session_free(&self->questions);
    batch_free(&self->unsent);
    buffer_free(&self->position);
    buffer_free(&self->history);
    buffer_free(&self->prepared);
    arena_free(&self->arena);
}

const OperatorClass cdc_source_class = {
    .name = "MysqlCdcSource",
    .size = sizeof(CdcSource),
    .restore = source_restore,
    .open = source_open,
    .poll = source_poll,
    .snapshot = source_snapshot,
    .commit = source_commit,
    .interrupt = source_interrupt,
    .close = source_close,
};
