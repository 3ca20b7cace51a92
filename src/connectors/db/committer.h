// committer.h: exactly-once delivery. The sinks of a job that use one account of one database form
// a group. Whichever of them first hears that an epoch is durable applies the logs of all, in one
// transaction, so that no reader sees one table ahead of another.
#pragma once

#include "connectors/db/marker.h"
#include "connectors/db/writer.h"

typedef struct DbCommitGroup DbCommitGroup;

// A sink's place in its group. Other members use its writer and its sealed logs, under a lock.
typedef struct DbCommitter {
    DbWriter *writer;
    DbBacklog *backlog;
    DbMarker marker;
    DbCommitGroup *group;
    struct DbCommitter *next;
} DbCommitter;

// `writer` and `backlog` must be set.
MUST_USE bool db_committer_join(DbCommitter *self, DbConnection *connection, Arena *arena,
                                Error *err);
void db_committer_leave(DbCommitter *self); // Harmless if it has not joined.

// In place of db_backlog_snapshot.
MUST_USE bool db_committer_snapshot(DbCommitter *self, uint64_t epoch, Buffer *out, Error *err);
MUST_USE bool db_committer_commit(DbCommitter *self, DbConnection *connection, uint64_t epoch,
                                  Error *err);
