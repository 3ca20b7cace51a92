// lanes.h: a sink's connections, each with a thread that writes its share of the tables. One block
// is under way at a time. Call these from the sink's task.
#pragma once

#include "connectors/db/targets.h"
#include "runtime/work_queue.h"

enum { DB_MAX_LANES = 16 };

// While a block is under way, it belongs to its thread.
typedef struct {
    const struct DbLanes *lanes;
    DbConnection connection;
    DbTargets targets;
    bool succeeded;
    Error error;
} DbLane;

// All zero may be interrupted and closed.
typedef struct DbLanes {
    Operator *owner;
    DbLane items[DB_MAX_LANES];
    size_t count;
    WorkQueue *work;
    Buffer owned; // The block, unless it is borrowed.
    Str block;
    int64_t used_ms;
} DbLanes;

void db_lanes_open(DbLanes *lanes, Operator *owner); // Does not connect yet.
void db_lanes_interrupt(DbLanes *lanes);             // From any thread.
void db_lanes_close(DbLanes *lanes);

// Waits for the block under way, and starts on this one, which it takes over.
MUST_USE bool db_lanes_start(DbLanes *lanes, Buffer block, Error *err);
MUST_USE bool db_lanes_poll(DbLanes *lanes, Error *err); // Takes in the writes that have ended.
MUST_USE bool db_lanes_await(DbLanes *lanes, Error *err);
bool db_lanes_are_busy(const DbLanes *lanes);

// These two return when they are done.
MUST_USE bool db_lanes_write(DbLanes *lanes, Str block, Error *err);
MUST_USE bool db_lanes_change(DbLanes *lanes, Str change, Error *err);

// The first connection, for the task's own use while no block is under way.
DbConnection *db_lanes_borrow(DbLanes *lanes);
// Disconnects if the sink has been idle for long enough. Returns when to ask again, or INT64_MAX.
int64_t db_lanes_rest(DbLanes *lanes);
