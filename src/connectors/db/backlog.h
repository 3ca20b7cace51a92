// backlog.h: the changes that a sink has taken and may not write yet, in epoch logs in the state
// folder. A snapshot seals the open log and names it in the state; once that is durable, the log is
// applied and removed. All zero is an empty backlog.
#pragma once

#include "runtime/operator.h"
#include "state/epoch_log.h"

typedef struct {
    uint64_t token; // Random, so that no name is ever used again. Never 0.
    uint64_t size;
    uint64_t epoch;
    uint64_t instance;
} DbLog;

typedef struct {
    Operator *owner;
    EpochLog *file; // Of the open log; NULL if there is none.
    DbLog open;
    bool open_is_repeatable;
    Buffer sealed; // DbLogs, the oldest first.
    // Under exactly-once, the token of the last log that was applied, or 0.
    uint64_t last_applied;
} DbBacklog;

void db_backlog_free(DbBacklog *backlog); // Removes the open log, which nothing refers to.

MUST_USE bool db_backlog_restore(DbBacklog *backlog, ByteReader *state, Error *err);
// Removes the logs of earlier runs that the restored state does not name.
MUST_USE bool db_backlog_sweep(DbBacklog *backlog, Error *err);
// Seals the open log. Writes nothing if there is nothing to remember.
MUST_USE bool db_backlog_snapshot(DbBacklog *backlog, uint64_t epoch, Buffer *out, Error *err);

MUST_USE bool db_backlog_append(DbBacklog *backlog, Str block, bool repeatable, Error *err);
bool db_backlog_is_empty(const DbBacklog *backlog);

const DbLog *db_backlog_sealed(const DbBacklog *backlog, size_t position); // NULL past the last.
bool db_backlog_has_file(const DbBacklog *backlog, const DbLog *log);
MUST_USE bool db_backlog_read(const DbBacklog *backlog, const DbLog *log, BlockVisitor visit,
                              void *context, Error *err);
void db_backlog_remove_oldest(DbBacklog *backlog); // Of the sealed logs.

// Reads and removes the open log, if it holds only rows that replay would bring again.
MUST_USE bool db_backlog_take_repeatable(DbBacklog *backlog, BlockVisitor visit, void *context,
                                         Error *err);

uint64_t db_random_token(void);
