// block_builder.h: turns committed transactions into blocks. It follows their DDL, and binds their
// row events to the definition that each table had then.
#pragma once

#include "connectors/cdc/log_block.h"
#include "connectors/cdc/schema_history.h"
#include "connectors/cdc/spool.h"

enum { BLOCK_BYTES = 256 << 10 };

// Start with all but the last three members set.
typedef struct {
    const Node *source;
    CdcSession *session; // For questions to the server.
    SchemaHistory *history;
    const RangeKeys *snapshot_tables;
    // Takes `block` away when a transaction has filled it.
    MUST_USE bool (*overflow)(void *context, Error *err);
    void *context;

    LogBlock *block; // NULL until something needs it.
    Buffer tables;   // The current statement's table ids, and their layouts.
    Buffer scratch;
} BlockBuilder;

void block_builder_free(BlockBuilder *builder);
LogBlock *block_builder_block(BlockBuilder *builder);

typedef struct {
    Spool *events;
    LogMark mark;
    bool replayed;   // Its DDL has been followed by an earlier run.
    bool drops_rows; // It lies before the time at which the job starts.
} Commit;

MUST_USE bool block_builder_add(BlockBuilder *builder, const Commit *commit, Error *err);
