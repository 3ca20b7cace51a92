// pipeline_source.h: how a connector reads many tables onto one edge (vector/table_version.h).
//
// The source alone knows each table's shape at its position, and keeps that in its state. In every
// run, first or restored, it begins by emitting a SCHEMA_CREATE_TABLE for each table that it
// captures, all within one `poll`, so that shards are merged before their target is created. After
// that it emits, always between transactions and after all of the table's older rows:
//
//   SCHEMA_CREATE_TABLE     for a table that it starts to capture
//   SCHEMA_ALTER_TABLE      for a statement that changed the columns or the key
//   SCHEMA_TRUNCATE_TABLE   with `before` and `after` the same
//   SCHEMA_DROP_TABLE
//
// Batches are a retract changelog. `Batch.table` is the version that was last emitted for the
// table, and the columns are that version's and then `metadata`. Replay may repeat what the last
// checkpoint does not cover, since the rest of the pipeline goes back to the same cut.
#pragma once

#include "runtime/connector.h"
#include "vector/table_version.h"

typedef struct {
    const char *name; // The `type` of a job's source block.
    const char *doc;
    const Option *const *options; // Ends with NULL.
    // `use` has no columns. Its options lack `type`, `name` and `using.built-in-catalog`, and
    // `use->job->parallelism` is the number of snapshot readers. Of `out`, `metadata` has only the
    // keys that the options ask for, and `identity` does not depend on which tables are captured.
    MUST_USE bool (*plan)(const TableUse *use, SourcePlan *out, Error *err);
} PipelineSource;
