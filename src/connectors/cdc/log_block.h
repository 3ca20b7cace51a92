// log_block.h: a stretch of committed row events, as the log reader hands it to the source. Blocks
// are decoded on any thread, and used in order. A block lives in an arena of its own.
#pragma once

#include "connectors/cdc/log_layout.h"

typedef struct {
    const LogLayout *layout;
    RowKind kind; // Of its first image.
    bool partial; // Its JSON may be logged as differences.
    Str images;
    uint64_t skip_rows;
    LogMark mark; // Of its commit.
    int64_t time_s;
    Str query;
    FaultMode on_fault;
} LoggedRows;

// Where a decoded row belongs in the snapshot.
typedef struct {
    size_t table; // Or NO_TABLE.
    Str key;
    LogMark mark;
} RowOrigin;

typedef struct {
    Arena *arena;
    TableNames altered; // By DDL that came before all of the events.
    ARRAY(LoggedRows) events;
    size_t bytes;
    bool replayed; // It lies before where this run started, so it may only correct ranges.

    // Unless it ends inside a transaction, these are what a checkpoint after it must hold. The last
    // two have no data if they have not changed.
    bool complete;
    LogPosition end;
    Str history;
    Str prepared;

    // Decoding sets these.
    bool wants_origins;
    Batch *batch;
    ARRAY(RowOrigin) origins;
    Error *failure;
} LogBlock;

LogBlock *log_block_new(void);
void log_block_free(LogBlock **block);
void log_block_decode(const Node *source, LogBlock *block);
