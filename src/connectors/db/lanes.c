#include "connectors/db/lanes.h"

#include "base/clock.h"

static void run_share(Operator *owner, size_t thread, void *item) {
    DbLane *lane = item;
    const DbLanes *lanes = lane->lanes;
    DbShare share = {(size_t)(lane - lanes->items), lanes->count};
    lane->succeeded =
        db_targets_write(&lane->targets, &lane->connection, lanes->block, share, &lane->error);
}

void db_lanes_open(DbLanes *lanes, Operator *owner) {
    const DbSinkConfig *config = owner->node->config;
    lanes->owner = owner;
    lanes->count = config->pipeline ? MIN(config->pipeline->writers, DB_MAX_LANES) : 1;
    for (size_t i = 0; i < lanes->count; i++) {
        lanes->items[i].lanes = lanes;
        lanes->items[i].targets.owner = owner;
        db_connection_init(&lanes->items[i].connection, config->table.server,
                           config->creates_table ? DB_CREATING : DB_WRITING);
    }
    lanes->work = work_queue_new(owner, (WorkClass){lanes->count, run_share});
}

void db_lanes_interrupt(DbLanes *lanes) {
    for (size_t i = 0; i < DB_MAX_LANES; i++)
        db_interrupt(&lanes->items[i].connection);
}

void db_lanes_close(DbLanes *lanes) {
    work_queue_free(&lanes->work);
    for (size_t i = 0; i < lanes->count; i++) {
        db_targets_free(&lanes->items[i].targets);
        db_connection_close(&lanes->items[i].connection);
    }
    buffer_free(&lanes->owned);
}

bool db_lanes_are_busy(const DbLanes *lanes) {
    return work_queue_length(lanes->work) > 0;
}

// A failure is reported once no lane is busy, since the block may be a borrowed one.
static bool take_in(DbLanes *lanes, void *(*take)(WorkQueue *), Error *err) {
    for (const DbLane *lane; (lane = take(lanes->work));) {
        lanes->used_ms = clock_steady_ms();
        if (!lane->succeeded) {
            *err = lane->error;
            while (work_queue_await(lanes->work))
                continue;
            return false;
        }
    }
    if (!db_lanes_are_busy(lanes))
        buffer_free(&lanes->owned);
    return true;
}

bool db_lanes_poll(DbLanes *lanes, Error *err) {
    return take_in(lanes, work_queue_take, err);
}

bool db_lanes_await(DbLanes *lanes, Error *err) {
    return take_in(lanes, work_queue_await, err);
}

static void start(DbLanes *lanes, Str block) {
    lanes->block = block;
    for (size_t i = 0; i < lanes->count; i++)
        work_queue_give(lanes->work, &lanes->items[i]);
}

bool db_lanes_start(DbLanes *lanes, Buffer block, Error *err) {
    bool is_free = db_lanes_await(lanes, err);
    buffer_free(&lanes->owned);
    lanes->owned = block;
    if (is_free)
        start(lanes, buffer_str(&block));
    return is_free;
}

bool db_lanes_write(DbLanes *lanes, Str block, Error *err) {
    TRY(db_lanes_await(lanes, err));
    start(lanes, block);
    return db_lanes_await(lanes, err);
}

bool db_lanes_change(DbLanes *lanes, Str change, Error *err) {
    TRY(db_lanes_await(lanes, err));
    Str table_id;
    TRY(byte_reader_sized(&(ByteReader){change}, &table_id, err));
    DbLane *lane = &lanes->items[db_share_of(table_id, lanes->count)];
    return db_targets_change(&lane->targets, db_lanes_borrow(lanes), change, err);
}

DbConnection *db_lanes_borrow(DbLanes *lanes) {
    ASSERT(!db_lanes_are_busy(lanes));
    lanes->used_ms = clock_steady_ms();
    return &lanes->items[0].connection;
}

int64_t db_lanes_rest(DbLanes *lanes) {
    const DbSinkConfig *config = lanes->owner->node->config;
    if (!config->max_idle_ms || db_lanes_are_busy(lanes))
        return INT64_MAX;
    int64_t due_ms = lanes->used_ms + config->max_idle_ms;
    if (clock_steady_ms() < due_ms)
        return due_ms;
    for (size_t i = 0; i < lanes->count; i++)
        db_disconnect(&lanes->items[i].connection);
    return INT64_MAX;
}
