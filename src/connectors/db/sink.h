// sink.h: a database table as a sink. Changes gather in a buffer, which goes to the database at
// once if replay would bring it again, and otherwise waits in the backlog for its checkpoint.
#pragma once

#include "connectors/db/connection.h"
#include "connectors/db/rounds.h"

typedef enum { DB_AT_LEAST_ONCE, DB_EXACTLY_ONCE } DbGuarantee;

// Limits of 0 are no limits.
typedef struct {
    DbDeclaration table;
    bool creates_table;
    bool writes_to_partitions; // And not through their parent.
    bool creates_partitions;
    DbGuarantee guarantee;
    DbRetries retries;
    int64_t parallelism;

    int64_t flush_rows;        // This many start a write, once the last one has ended.
    int64_t max_rows;          // No write takes more.
    int64_t max_bytes;         // Nor more than this, or than the sink's own limit.
    int64_t flush_interval_ms; // The longest that a row waits.

    bool ignores_deletes;  // Drops each -D.
    bool ignores_old_rows; // Drops each -U, so that a changed key leaves its old row.
    bool deletes_old_rows; // A -U deletes, even if its +U has the same key.
    bool writes_every_change;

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
