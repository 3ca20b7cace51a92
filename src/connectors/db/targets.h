// targets.h: the tables that one connection of a sink writes, each with a writer that is opened
// when first needed. An SQL sink has one table, and a pipeline's has as many as its blocks name.
#pragma once

#include "connectors/db/block.h"
#include "connectors/db/writer.h"

// One thread at a time uses it. All but `owner` start as zero.
typedef struct {
    Operator *owner;
    HashMap *tables;
} DbTargets;

// Which of a sink's connections writes a table.
typedef struct {
    size_t number;
    size_t count;
} DbShare;

static inline size_t db_share_of(Str table_id, size_t count) {
    return hash_bytes(table_id) % count;
}

void db_targets_free(DbTargets *targets);

// For an SQL sink: finds or creates its table, and checks that it fits.
MUST_USE bool db_targets_open(DbTargets *targets, DbConnection *connection, const DbTable **out,
                              Error *err);

// Writes its share of the block, in transactions of its own, with retries.
MUST_USE bool db_targets_write(DbTargets *targets, DbConnection *connection, Str block,
                               DbShare share, Error *err);
// Writes all of the block, in the caller's transaction.
MUST_USE bool db_targets_stage(DbTargets *targets, DbConnection *connection, Str block, Error *err);

// Applies the block of a schema change, unless the table has it already.
MUST_USE bool db_targets_change(DbTargets *targets, DbConnection *connection, Str block,
                                Error *err);
