#include "connectors/cdc/log_reader.h"

#include "base/log.h"
#include "connectors/cdc/block_builder.h"
#include "connectors/cdc/log_dump.h"
#include "connectors/cdc/prepared_xa.h"

enum { FEED_BYTES = 4 * BLOCK_BYTES, BLOCK_OVERHEAD_BYTES = 8 << 10, QUIET_EVENTS = 4096 };

struct LogReader {
    LogStart start;
    Feed *thread; // The source's handle, and
    Feed *feed;   // the thread's own.
    LogDump dump;
    Transaction transaction;
    PreparedXa prepared;
    BlockBuilder builder;

    // After the last transaction. Its file and GTIDs are the next two members.
    LogPosition position;
    Buffer file;
    GtidSet gtids;
    uint64_t skip_events; // Counts down ahead of the position's.

    uint64_t quiet_events;
    LogMark replay_until; // 0 once the reader has caught up with where it was to start.
    bool unsent;          // The source has yet to hear of the position.
    bool split;           // The source has part of a transaction, and waits for the rest.
    bool settling;        // A transaction is partly handed on, so it cannot be read again.
    bool advanced;        // Since it last connected.
};

static LogMark dump_mark(const LogReader *reader) {
    return log_mark(buffer_str(&reader->dump.file), reader->dump.offset);
}

static LogPosition current_position(const LogReader *reader, Arena *arena) {
    CLEANUP(buffer_free) Buffer gtids = {0};
    if (reader->position.has_gtids)
        gtid_set_format(&gtids, &reader->gtids);
    LogPosition position = reader->position;
    position.file = buffer_str(&reader->file);
    position.gtids = buffer_str(&gtids);
    return log_position_copy(arena, &position);
}

static bool put_block(LogReader *reader, Error *err) {
    LogBlock *block = block_builder_block(&reader->builder);
    reader->builder.block = NULL;
    block->replayed = reader->replay_until != 0;
    return feed_put(reader->feed, block, block->bytes + BLOCK_OVERHEAD_BYTES) ||
           FAIL(err, "the source was closed");
}

static bool send_part(void *context, Error *err) {
    LogReader *reader = context;
    reader->split = true;
    return put_block(reader, err);
}

static bool send_whole(LogReader *reader, Error *err) {
    LogBlock *block = block_builder_block(&reader->builder);
    block->complete = true;
    block->end = current_position(reader, block->arena);
    CLEANUP(buffer_free) Buffer state = {0};
    if (!reader->replay_until && schema_history_take_changed(reader->start.history)) {
        schema_history_encode(&state, reader->start.history);
        block->history = str_copy(block->arena, buffer_str(&state));
    }
    if (!reader->replay_until && reader->prepared.changed) {
        state.len = 0;
        prepared_xa_encode(&state, &reader->prepared);
        block->prepared = str_copy(block->arena, buffer_str(&state));
        reader->prepared.changed = false;
    }
    reader->unsent = false;
    reader->split = false;
    mysql_client_disconnect(reader->start.questions->client);
    return put_block(reader, err);
}

static bool deliver(LogReader *reader, Error *err) {
    Transaction *transaction = &reader->transaction;
    LogPosition *position = &reader->position;
    if (transaction->last_time_s * UINT64_C(1000) >= position->skip_before_ms)
        position->skip_before_ms = 0;
    Commit commit = {&transaction->events, dump_mark(reader), reader->replay_until != 0,
                     position->skip_before_ms != 0};
    bool found = true;
    if (transaction->status == TRANSACTION_XA_COMMITTED)
        TRY(prepared_xa_take(&reader->prepared, transaction, &found, err));
    if (!found && !commit.drops_rows)
        TRY(prepared_xa_search(reader->start.questions, commit.mark, transaction, err));
    const LogBlock *block = reader->builder.block;
    if (block && block->bytes && block->bytes + spool_size(commit.events) > BLOCK_BYTES)
        TRY(send_whole(reader, err));
    return block_builder_add(&reader->builder, &commit, err);
}

static bool settle(LogReader *reader, Error *err) {
    Transaction *transaction = &reader->transaction;
    bool found;
    switch (transaction->status) {
    case TRANSACTION_COMMITTED:
    case TRANSACTION_XA_COMMITTED:
        return deliver(reader, err);
    case TRANSACTION_XA_PREPARED:
        return prepared_xa_put(&reader->prepared, transaction, err);
    case TRANSACTION_XA_ROLLED_BACK:
        return prepared_xa_take(&reader->prepared, transaction, &found, err);
    default:
        return true;
    }
}

static bool note_gtids(LogReader *reader, const Event *event, Error *err) {
    const Transaction *transaction = &reader->transaction;
    if (transaction->has_gtid)
        gtid_set_add(&reader->gtids, &transaction->gtid.id);
    else if (transaction->status != TRANSACTION_NONE)
        reader->position.has_gtids = false;
    if (event->type != EVENT_PREVIOUS_GTIDS || !reader->dump.session->gtid_mode ||
        reader->replay_until)
        return true;
    // A job that started from a file learns here which transactions came before.
    reader->position.has_gtids = true;
    return gtid_set_decode(&reader->gtids, &(ByteReader){event->body, 0}, err);
}

// The reader is between transactions.
static bool advance(LogReader *reader, Error *err) {
    LogPosition *position = &reader->position;
    LogMark before = log_mark(buffer_str(&reader->file), position->offset);
    LogMark mark = dump_mark(reader);
    position->skip_events = reader->skip_events;
    position->skip_rows = reader->transaction.skip_rows;
    if (mark <= before) // A dump by GTID starts at the beginning of a file.
        return true;
    reader->file.len = 0;
    buffer_append_str(&reader->file, buffer_str(&reader->dump.file));
    position->offset = reader->dump.offset;
    reader->unsent = true;
    reader->advanced = true;
    if (reader->replay_until && mark >= reader->replay_until) {
        TRY(send_whole(reader, err));
        reader->replay_until = 0;
        reader->unsent = true;
    }
    if (!reader->replay_until)
        schema_history_advance(reader->start.history, mark);
    bool reaches_bound = before < reader->start.bound && mark >= reader->start.bound;
    return !reaches_bound || send_whole(reader, err);
}

static bool handle_event(LogReader *reader, const Event *event, Error *err) {
    Transaction *transaction = &reader->transaction;
    bool is_logged =
        event->end && !(event->flags & EVENT_ARTIFICIAL) && event->type != EVENT_HEARTBEAT;
    transaction->drops_rows = reader->skip_events > 0;
    reader->skip_events -= transaction->drops_rows && is_logged;
    reader->advanced |= event->type == EVENT_HEARTBEAT;
    TRY(transaction_add(transaction, event, err));
    if (transaction->status == TRANSACTION_OPEN)
        return true;
    reader->settling = true;
    TRY(settle(reader, err) && note_gtids(reader, event, err));
    transaction_reset(transaction);
    TRY(advance(reader, err));
    reader->settling = false;
    if (reader->split || (reader->unsent && !log_dump_has_input(&reader->dump)))
        return send_whole(reader, err);
    // However busy other tables are, the position must reach the source.
    return ++reader->quiet_events % QUIET_EVENTS != 0 || send_whole(reader, err);
}

static bool reconnect(LogReader *reader, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    LogPosition from = current_position(reader, arena);
    transaction_reset(&reader->transaction);
    reader->skip_events = from.skip_events;
    reader->transaction.skip_rows = from.skip_rows;
    TRY(log_dump_start(&reader->dump, &from, true, err));
    if (reader->dump.session->identity == from.server)
        return true;
    if (reader->start.bound)
        return FAIL(err, "the server was replaced, and the job was to end at a place in its log");
    log_info("this is another server than before; continuing after GTIDs '%s'", from.gtids.data);
    reader->position.server = reader->dump.session->identity;
    reader->position.offset = 0;
    reader->file.len = 0;
    schema_history_advance(reader->start.history, INT64_MAX);
    return true;
}

// Returns only by failing.
static void follow(LogReader *reader, Error *err) {
    Event event;
    for (bool healthy = reconnect(reader, err); healthy;) {
        healthy = log_dump_next(&reader->dump, &event, err);
        if (healthy && event.type == 0) {
            healthy = FAIL(err, "the server ended the stream");
            err->retryable = true;
        }
        healthy = healthy && handle_event(reader, &event, err);
    }
}

static bool produce(Feed *feed, void *context, Error *err) {
    LogReader *reader = context;
    reader->feed = feed;
    TRY(gtid_set_parse(&reader->gtids, reader->position.gtids, err));
    TRY(prepared_xa_decode(&reader->prepared, &(ByteReader){reader->start.prepared, 0}, err));
    for (int64_t failures = 1;; failures++) {
        follow(reader, err);
        CLEANUP(arena_free) Arena *arena = arena_new();
        CLEANUP(buffer_free) Buffer place = {0};
        LogPosition position = current_position(reader, arena);
        log_position_format(&place, &position);
        error_prefix(err, "reading the binary log at %.200s", buffer_c_string(&place));
        Error closed;
        if (reader->settling || (reader->unsent && !send_whole(reader, &closed)))
            return false;
        failures = reader->advanced ? 1 : failures;
        reader->advanced = false;
        TRY(cdc_session_may_retry(reader->dump.session, failures, err));
    }
}

static void discard_block(void *item) {
    LogBlock *block = item;
    log_block_free(&block);
}

LogReader *log_reader_start(Operator *source, CdcSessionGroup *sessions, const LogStart *start) {
    LogReader *reader = memory_alloc(sizeof *reader);
    bool wants_queries = source_uses_metadata(source->node, METADATA_QUERY);
    bool replays = start->replay_from.file.len > 0;
    *reader = (LogReader){
        .start = *start,
        .dump = {cdc_session_new(source, sessions), wants_queries},
        .transaction = {source->node->config, wants_queries},
        .builder = {source->node, start->questions, start->history, start->snapshot_tables,
                    send_part, reader},
        .position = replays ? start->replay_from : start->position,
        .replay_until = replays ? log_position_mark(&start->position) : 0,
    };
    buffer_append_str(&reader->file, reader->position.file);
    reader->thread = feed_start(source, (FeedClass){FEED_BYTES, produce, discard_block}, reader);
    return reader;
}

void log_reader_free(LogReader **reader) {
    LogReader *self = *reader;
    if (!self)
        return;
    feed_free(&self->thread);
    log_dump_free(&self->dump);
    cdc_session_free(&self->dump.session);
    transaction_free(&self->transaction);
    prepared_xa_free(&self->prepared);
    block_builder_free(&self->builder);
    buffer_free(&self->file);
    gtid_set_free(&self->gtids);
    free(self);
    *reader = NULL;
}

bool log_reader_take(LogReader *reader, LogBlock **block, Error *err) {
    void *item;
    bool ended = false;
    TRY(feed_take(reader->thread, &item, &ended, err));
    *block = item;
    return true;
}
