#include "connectors/db/sink.h"

#include "base/clock.h"
#include "connectors/db/committer.h"
#include "runtime/work_queue.h"

enum { MAX_BUFFER_BYTES = 2 << 20, LARGE_LOG_BYTES = 64 << 20 };

typedef struct {
    Operator base;
    const DbSinkConfig *config;
    Arena *arena;
    // While `writes` holds an item, these two belong to its thread.
    DbConnection connection;
    DbWriter writer;
    WorkQueue *writes;

    Buffer buffer;
    int64_t buffered_rows;
    bool has_unrepeatable_rows;
    int64_t due_ms; // When the oldest row that is neither sent nor sealed is due; 0 if none is.
    bool has_asked; // For a checkpoint, since the last one.

    DbBacklog backlog;
    DbCommitter committer;
} Sink;

typedef struct {
    Buffer block;
    bool succeeded;
    Error error;
} Write;

static void run_write(Operator *owner, size_t thread, void *item) {
    Sink *sink = (Sink *)owner;
    Write *write = item;
    write->succeeded =
        db_writer_write(&sink->writer, &sink->connection, buffer_str(&write->block), &write->error);
}

static void discard_write(void *item) {
    buffer_free(&((Write *)item)->block);
    free(item);
}

static bool end_write(Write *write, Error *err) {
    if (!write)
        return true;
    bool succeeded = write->succeeded;
    if (!succeeded)
        *err = write->error;
    discard_write(write);
    return succeeded;
}

static bool await_write(Sink *sink, Error *err) {
    return end_write(work_queue_await(sink->writes), err);
}

static bool is_exactly_once(const Sink *sink) {
    return sink->config->guarantee == DB_EXACTLY_ONCE;
}

// Nothing may overtake the backlog.
static bool may_write_directly(const Sink *sink) {
    if (!operator_state_folder(&sink->base))
        return true;
    return !is_exactly_once(sink) && !sink->has_unrepeatable_rows &&
           db_backlog_is_empty(&sink->backlog);
}

static void stop_timer(Sink *sink) {
    if (sink->due_ms)
        operator_wake_after(&sink->base, -1);
    sink->due_ms = 0;
}

static void ask_for_checkpoint(Sink *sink) {
    if (!sink->has_asked)
        operator_request_checkpoint(&sink->base);
    sink->has_asked = true;
}

static bool send_buffer(Sink *sink, Error *err) {
    TRY(await_write(sink, err));
    Write *write = memory_alloc(sizeof *write);
    write->block = sink->buffer;
    sink->buffer = (Buffer){0};
    work_queue_give(sink->writes, write);
    stop_timer(sink);
    return true;
}

static bool log_buffer(Sink *sink, Error *err) {
    TRY(db_backlog_append(&sink->backlog, buffer_str(&sink->buffer), !sink->has_unrepeatable_rows,
                          err));
    buffer_free(&sink->buffer);
    if (sink->backlog.open.size >= LARGE_LOG_BYTES)
        ask_for_checkpoint(sink);
    return true;
}

static bool flush(Sink *sink, Error *err) {
    if (sink->buffered_rows == 0)
        return true;
    TRY(may_write_directly(sink) ? send_buffer(sink, err) : log_buffer(sink, err));
    sink->buffered_rows = 0;
    sink->has_unrepeatable_rows = false;
    return true;
}

// Starts a write if one is wanted and the last has ended. It never waits.
static bool sink_wake(Operator *self, Error *err) {
    Sink *sink = (Sink *)self;
    TRY(end_write(work_queue_take(sink->writes), err));
    int64_t left_ms = sink->due_ms ? sink->due_ms - clock_steady_ms() : 0;
    bool is_due = sink->due_ms && left_ms <= 0;
    if (left_ms > 0)
        operator_wake_after(self, left_ms);
    if (!may_write_directly(sink)) {
        if (is_due)
            ask_for_checkpoint(sink);
        return true;
    }
    bool has_enough = sink->config->flush_rows && sink->buffered_rows >= sink->config->flush_rows;
    if ((is_due || has_enough) && work_queue_length(sink->writes) == 0)
        return flush(sink, err);
    return true;
}

// An update that keeps its key is one upsert, which leaves undeclared columns alone.
static bool is_followed_by_same_key(const Batch *batch, size_t row, const ColumnList *key) {
    TRY(row + 1 < batch->rows && batch_kind(batch, row + 1) == ROW_UPDATE_AFTER);
    for (size_t i = 0; i < key->count; i++) {
        const Vector *vector = &batch->columns[key->items[i]];
        TRY(vector_compare(vector, row, vector, row + 1) == 0);
    }
    return true;
}

static bool is_dropped(const DbSinkConfig *config, const Batch *batch, size_t row) {
    RowKind kind = batch_kind(batch, row);
    if (kind == ROW_UPDATE_BEFORE)
        return config->ignores_old_rows ||
               (!config->deletes_old_rows &&
                is_followed_by_same_key(batch, row, &config->table.key));
    return kind == ROW_DELETE && config->ignores_deletes;
}

static bool is_full(const Sink *sink) {
    const DbSinkConfig *config = sink->config;
    return sink->buffer.len >= MAX_BUFFER_BYTES ||
           (config->max_bytes && sink->buffer.len >= (size_t)config->max_bytes) ||
           (config->max_rows && sink->buffered_rows >= config->max_rows);
}

static bool sink_push(Operator *self, const Batch *batch, Error *err) {
    Sink *sink = (Sink *)self;
    for (size_t row = 0; row < batch->rows; row++) {
        if (is_dropped(sink->config, batch, row))
            continue;
        RowKind kind = batch_kind(batch, row);
        db_block_add(&sink->buffer, row_kind_retracts(kind) ? ROW_DELETE : kind, batch, row);
        sink->buffered_rows++;
        sink->has_unrepeatable_rows |= !batch->repeatable;
        if (!sink->due_ms && sink->config->flush_interval_ms)
            sink->due_ms = clock_after_ms(sink->config->flush_interval_ms);
        if (kind != ROW_UPDATE_BEFORE && is_full(sink))
            TRY(flush(sink, err));
    }
    return sink_wake(self, err);
}

static bool sink_finish(Operator *self, Error *err) {
    return flush((Sink *)self, err) && await_write((Sink *)self, err);
}

static bool sink_snapshot(Operator *self, uint64_t epoch, Buffer *out, Error *err) {
    Sink *sink = (Sink *)self;
    sink->has_asked = true; // This one will do.
    TRY(sink_finish(self, err));
    sink->has_asked = false;
    stop_timer(sink);
    if (is_exactly_once(sink))
        return db_committer_snapshot(&sink->committer, epoch, out, err);
    return db_backlog_snapshot(&sink->backlog, epoch, out, err);
}

static bool write_logged(void *context, Str block, Error *err) {
    Sink *sink = context;
    return db_writer_write(&sink->writer, &sink->connection, block, err);
}

// A log whose file is gone was applied before the restart.
static bool apply_sealed(Sink *sink, uint64_t epoch, Error *err) {
    for (const DbLog *log; (log = db_backlog_sealed(&sink->backlog, 0)) && log->epoch <= epoch;) {
        if (db_backlog_has_file(&sink->backlog, log))
            TRY(db_backlog_read(&sink->backlog, log, write_logged, sink, err));
        db_backlog_remove_oldest(&sink->backlog);
    }
    return true;
}

static bool sink_commit(Operator *self, uint64_t epoch, Error *err) {
    Sink *sink = (Sink *)self;
    if (is_exactly_once(sink))
        return db_committer_commit(&sink->committer, &sink->connection, epoch, err);
    if (!db_backlog_sealed(&sink->backlog, 0))
        return true;
    TRY(apply_sealed(sink, epoch, err));
    // Rows that were logged only to keep their order would otherwise keep the next ones logged too.
    TRY(db_backlog_take_repeatable(&sink->backlog, write_logged, sink, err));
    if (sink->buffered_rows == 0 && db_backlog_is_empty(&sink->backlog))
        stop_timer(sink);
    return sink_wake(self, err);
}

static bool sink_restore(Operator *self, ByteReader *state, Error *err) {
    return db_backlog_restore(&((Sink *)self)->backlog, state, err);
}

static bool sink_open(Operator *self, Error *err) {
    Sink *sink = (Sink *)self;
    const DbSinkConfig *config = sink->config = self->node->config;
    sink->arena = arena_new();
    sink->backlog.owner = self;
    sink->writes = work_queue_new(self, (WorkClass){1, run_write, discard_write});
    if (is_exactly_once(sink) && !operator_state_folder(self)) {
        error_set(err, (Span){0}, "exactly-once delivery needs a checkpoint folder");
        return WITH_HINT(err, "Run the job with --checkpoint-dir.");
    }
    db_connection_init(&sink->connection, config->table.server,
                       config->creates_table ? DB_CREATING : DB_WRITING);
    TRY(db_writer_open(&sink->writer, self, &sink->connection, sink->arena, err));
    if (!operator_state_folder(self))
        return true;
    TRY(db_backlog_sweep(&sink->backlog, err));
    // Now, since with another parallelism the next change to a key may go to another instance.
    if (!is_exactly_once(sink))
        return apply_sealed(sink, UINT64_MAX, err);
    sink->committer = (DbCommitter){&sink->writer, &sink->backlog};
    return db_committer_join(&sink->committer, &sink->connection, sink->arena, err);
}

static void sink_interrupt(Operator *self) {
    db_interrupt(&((Sink *)self)->connection);
}

static void sink_close(Operator *self) {
    Sink *sink = (Sink *)self;
    work_queue_free(&sink->writes);
    db_committer_leave(&sink->committer);
    db_connection_close(&sink->connection);
    db_backlog_free(&sink->backlog);
    buffer_free(&sink->buffer);
    arena_free(&sink->arena);
}

const OperatorClass db_sink_class = {
    .name = "DatabaseSink",
    .size = sizeof(Sink),
    .restore = sink_restore,
    .open = sink_open,
    .push = sink_push,
    .wake = sink_wake,
    .snapshot = sink_snapshot,
    .commit = sink_commit,
    .finish = sink_finish,
    .interrupt = sink_interrupt,
    .close = sink_close,
};
