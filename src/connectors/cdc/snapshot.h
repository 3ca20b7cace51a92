// snapshot.h: reads tables in key ranges, with no lock, while the log is being followed.
//
// One thread cuts the ranges and several read them, but they are emitted strictly in order. So all
// progress is one frontier: a change at or before it passes straight on, and one beyond it is kept.
// Once the log has passed the point at which a range's query ended, the range is corrected by the
// changes kept for it and emitted, and the frontier moves to its end.
#pragma once

#include "connectors/cdc/log_block.h"

typedef struct Snapshot Snapshot;

typedef struct {
    const RangeKeys *tables; // Outlives the snapshot.
    Str frontier;            // The last key emitted of the first table, if any.
    bool uses_log;
} SnapshotPlan;

Snapshot *snapshot_new(Operator *source, CdcSessionGroup *sessions, const SnapshotPlan *plan);
void snapshot_free(Snapshot **snapshot); // Unless it is complete, first interrupt the sessions.

// What is left: the tables from *table on, and of that one the keys beyond *frontier.
void snapshot_progress(const Snapshot *snapshot, size_t *table, Str *frontier);
bool snapshot_is_complete(const Snapshot *snapshot);
// A range is half emitted. Neither a checkpoint nor a change may come between its batches.
bool snapshot_is_emitting(const Snapshot *snapshot);

// Keeps the readers busy, and gives the next batch, if one is ready. Call it only between
// transactions, with the position that the changes routed so far lead to.
MUST_USE bool snapshot_poll(Snapshot *snapshot, const LogPosition *reached, Batch **batch,
                            Error *err);
// Keeps those of a decoded block's changes that lie beyond the frontier, and leaves it the others.
MUST_USE bool snapshot_route(Snapshot *snapshot, LogBlock *block, Error *err);
