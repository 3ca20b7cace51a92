// backlog.h: the changes that a sink has taken and may not write yet, in epoch logs in the state
// folder. A snapshot seals the new logs and names them in the state; once that is durable, they are
// applied and removed, one by one. A schema change has a log of its own, so that after a crash only
// the last step is repeated, on a table of the shape that it expects. All zero is an empty backlog.
#pragma once

#include "runtime/operator.h"
#include "state/epoch_log.h"

typedef struct {
    uint64_t token; // Random, so that no name is ever used again. Never 0.
    uint64_t size;
    uint64_t epoch;
    uint64_t instance;
    bool is_schema_change;
} DbLog;

typedef struct {
    Operator *owner;
    EpochLog *file; // Of the open log; NULL if there is none.
    DbLog open;
    bool open_is_repeatable;
    Buffer closed; // Complete, and waiting for a snapshot. DbLogs, the oldest first.
    Buffer sealed; // The same, once a snapshot has named them.

    // Under exactly-once.
    bool has_marker;
    Buffer marker_namespace;
    uint64_t last_applied; // The token of the last log that was applied, or 0.
} DbBacklog;

void db_backlog_free(DbBacklog *backlog); // Removes the logs that no snapshot has named.

MUST_USE bool db_backlog_restore(DbBacklog *backlog, ByteReader *state, Error *err);
// Removes the logs of earlier runs that the restored state does not name.
MUST_USE bool db_backlog_sweep(DbBacklog *backlog, Error *err);
// Seals the new logs. Writes nothing if there is nothing to remember.
MUST_USE bool db_backlog_snapshot(DbBacklog *backlog, uint64_t epoch, Buffer *out, Error *err);

MUST_USE bool db_backlog_append(DbBacklog *backlog, Str block, bool repeatable, Error *err);
MUST_USE bool db_backlog_append_change(DbBacklog *backlog, Str block, Error *err);
bool db_backlog_is_empty(const DbBacklog *backlog);

const DbLog *db_backlog_sealed(const DbBacklog *backlog, size_t position); // NULL past the last.
bool db_backlog_has_file(const DbBacklog *backlog, const DbLog *log);
MUST_USE bool db_backlog_read(const DbBacklog *backlog, const DbLog *log, BlockVisitor visit,
                              void *context, Error *err);
MUST_USE bool db_backlog_remove_oldest(DbBacklog *backlog, Error *err); // Of the sealed logs.

// Reads and removes the open log, if it holds only rows that replay would bring again.
MUST_USE bool db_backlog_take_repeatable(DbBacklog *backlog, BlockVisitor visit, void *context,
                                         Error *err);

uint64_t db_random_token(void);
