// log_reader.h: the thread that follows the binary log and feeds the source LogBlocks. It hands on
// only whole transactions, so after a lost connection it starts again from the last commit, and
// repeats nothing.
#pragma once

#include "connectors/cdc/log_block.h"
#include "connectors/cdc/schema_history.h"
#include "runtime/feed.h"

// All that it points to outlives the reader, and is the reader's alone to change.
typedef struct {
    LogPosition position;
    // If it has a file, reading starts here, earlier, to catch up on what ranges may have missed.
    LogPosition replay_from;
    LogMark bound; // A block ends there, unless it is 0.
    Str prepared;  // As a block last gave it.
    SchemaHistory *history;
    CdcSession *questions; // The history's.
    const RangeKeys *snapshot_tables;
} LogStart;

typedef struct LogReader LogReader;

LogReader *log_reader_start(Operator *source, CdcSessionGroup *sessions, const LogStart *start);
void log_reader_free(LogReader **reader); // First interrupt the sessions.
// *block is NULL if none is ready.
MUST_USE bool log_reader_take(LogReader *reader, LogBlock **block, Error *err);
