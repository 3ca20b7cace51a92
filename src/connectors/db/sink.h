// sink.h: the sink for a database's tables: the one of an INSERT, or all those of a pipeline.
// Changes gather in a block, which goes to the database at once if replay would bring it again, and
// otherwise waits in the backlog for its checkpoint. So does a schema change, always, since rows of
// the old shape must never be replayed into a table of the new one.
#pragma once

#include "connectors/db/connection.h"
#include "connectors/db/rounds.h"
#include "runtime/pipeline_sink.h"

typedef enum { DB_AT_LEAST_ONCE, DB_EXACTLY_ONCE } DbGuarantee;

// How a pipeline's tables are created and altered. A connector may make it the first member of its
// own struct.
typedef struct DbPipeline DbPipeline;

struct DbPipeline {
    MissingColumn missing_column; // These four are as in PipelineSinkUse.
    bool tries;
    int64_t change_timeout_ms;
    size_t writers;

    // Gives the declaration the types to store and its properties, or refuses it.
    MUST_USE bool (*shape)(const DbPipeline *self, Arena *arena, DbDeclaration *table, Error *err);
    // Refuses a step that the database cannot take, or drops a part of it. May be NULL.
    MUST_USE bool (*vet)(DbAlteration *step, Error *err);
};

// Limits of 0 are no limits.
typedef struct {
    DbDeclaration table; // For a pipeline, only the server, the zone and a default namespace.
    const DbPipeline *pipeline; // NULL for an INSERT.
    ColumnList written;         // The declared columns to write; empty is all.
    bool creates_table;
    bool writes_to_partitions; // And not through their parent.
    bool creates_partitions;
    DbGuarantee guarantee;
    DbRetries retries;
    int64_t parallelism;
    int64_t max_connections;
    int64_t definition_ttl_ms; // After that long, a table is described anew.
    int64_t max_idle_ms;       // After that long, connections are closed until they are needed.

    int64_t flush_rows;        // This many start a write, once the last one has ended.
    int64_t max_rows;          // No write takes more.
    int64_t max_bytes;         // Nor more than this, or than the sink's own limit.
    int64_t flush_interval_ms; // The longest that a row waits.

    bool ignores_deletes;  // Drops each -D.
    bool ignores_old_rows; // Drops each -U, so that a changed key leaves its old row.
    bool deletes_old_rows; // A -U deletes, even if its +U has the same key.
    bool deletes_clear;    // A delete keeps the row, with NULL in the declared columns.
    bool writes_every_change;
    bool lists_values; // As in DbWrite.

    DbMerge merge;
    bool resets_undeclared; // An upsert gives the columns that we do not write their defaults.
    Str update_list;        // These two are as in DbWrite.
    Str update_condition;

    // What becomes of a NULL for a NOT NULL column: its default; failing that, '', 0 or the epoch.
    bool null_takes_default;
    bool null_takes_zero;
    bool strips_nul; // From text.
} DbSinkConfig;

extern const OperatorClass db_sink_class;
