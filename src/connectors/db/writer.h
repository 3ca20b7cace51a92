// writer.h: applies a sink's changes to its table. They come in blocks, in the form that the buffer
// and the epoch log share: for each change its RowKind in a byte, and then the packed row.
#pragma once

#include "connectors/db/sink.h"

// One thread at a time uses it.
typedef struct {
    Operator *owner;
    const DbSinkConfig *config;
    DbBinding target;
    DbRoundRules rules;
    bool can_load;
    size_t loads_to_skip; // Doubles each time that rows turn out not to be new.
    size_t loads_skipped;
} DbWriter;

// Finds or creates the table, and checks that it fits. The writer lives as long as the arena.
MUST_USE bool db_writer_open(DbWriter *writer, Operator *owner, DbConnection *connection,
                             Arena *arena, Error *err);

void db_block_add(Buffer *block, RowKind kind, const Batch *batch, size_t row);

// If the table refuses a row, both write those before it, and name it.
// In a transaction of its own, with retries.
MUST_USE bool db_writer_write(DbWriter *writer, DbConnection *connection, Str block, Error *err);
// In the caller's transaction.
MUST_USE bool db_writer_stage(DbWriter *writer, DbConnection *connection, Str block, Error *err);
