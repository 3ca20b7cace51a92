// writer.h: applies changes to one table. They come as a section of a block: see block.h.
#pragma once

#include "connectors/db/fitting.h"

// One thread at a time uses it.
typedef struct {
    Operator *owner;
    const DbSinkConfig *config;
    DbFitting fitting;
    DbBinding target;
    DbRoundRules rules;
    bool can_load;
    size_t loads_to_skip; // Doubles each time that rows turn out not to be new.
    size_t loads_skipped;
} DbWriter;

// Checks that the table fits. The writer lives as long as the arena.
MUST_USE bool db_writer_open(DbWriter *writer, Operator *owner, Arena *arena,
                             DbDeclaration declared, const DbTable *table, Error *err);

// The rows as they would be sent. It may change the text of `given`. The caller frees the result.
Batch *db_writer_fit(const DbWriter *writer, const Batch *given);

// If the table refuses a row, both write those before it, and name it.
// In a transaction of its own, with retries.
MUST_USE bool db_writer_write(DbWriter *writer, DbConnection *connection, Str changes, Error *err);
// In the caller's transaction.
MUST_USE bool db_writer_stage(DbWriter *writer, DbConnection *connection, Str changes, Error *err);
