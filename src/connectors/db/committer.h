// committer.h: exactly-once delivery. The sinks of a job that use one account of one database form
// a group. Whichever of them first hears that an epoch is durable applies the logs of all, in one
// transaction, so that no reader sees one table ahead of another. A schema change cannot be in it
// on every database, so it is made between two transactions.
#pragma once

#include "connectors/db/marker.h"
#include "connectors/db/targets.h"

typedef struct DbCommitGroup DbCommitGroup;

// A sink's place in its group. Other members use its targets and its sealed logs, under a lock.
typedef struct DbCommitter {
    DbTargets *targets;
    Backlog *backlog;
    DbMarker marker;
    size_t applied;       // How many of its sealed logs the transaction under way leaves applied.
    uint64_t made_change; // The log of the last schema change that this run has made.
    DbCommitGroup *group;
    struct DbCommitter *next;
} DbCommitter;

// `targets` and `backlog` must be set. Each run must claim the marker before it logs a row.
void db_committer_join(DbCommitter *self);
void db_committer_leave(DbCommitter *self); // Harmless if it has not joined.

// `namespace` is where to put the marker, unless the backlog has one.
MUST_USE bool db_committer_claim(DbCommitter *self, DbConnection *connection, Arena *arena,
                                 Str namespace, Error *err);

// In place of backlog_snapshot.
MUST_USE bool db_committer_snapshot(DbCommitter *self, uint64_t epoch, Buffer *out, Error *err);
MUST_USE bool db_committer_commit(DbCommitter *self, DbConnection *connection, uint64_t epoch,
                                  Error *err);
