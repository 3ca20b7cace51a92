// marker.h: an exactly-once sink's row in the table millrace_commits, which lies beside its target,
// or a pipeline's first. The row names the last epoch log that was applied, and moves in the
// transaction that applies it. It also names the run that may write, so that a second copy of the
// job is fenced off.
#pragma once

#include "connectors/db/connection.h"
#include "runtime/backlog.h"

#define DB_MARKER_TABLE "millrace_commits"

typedef struct {
    const DbTable *table;
    Str job;
    Str sink;
    Str run;
} DbMarker;

// Creates the table and the row if need be, and makes this the run that may write. Fails, and
// leaves the row alone, if that is ahead of the restored backlog or behind it. A backlog that has
// no marker yet starts the row afresh.
MUST_USE bool db_marker_claim(DbMarker *marker, DbConnection *connection, Arena *arena,
                              const DbServer *server, const Backlog *backlog, Error *err);

// These two run in a transaction. This one says how many of the sealed logs have been applied, and
// fails if another run has taken over.
MUST_USE bool db_marker_lock(const DbMarker *marker, DbConnection *connection,
                             const Backlog *backlog, size_t *applied, Error *err);
MUST_USE bool db_marker_advance(const DbMarker *marker, DbConnection *connection,
                                const BacklogEntry *log, Error *err);
