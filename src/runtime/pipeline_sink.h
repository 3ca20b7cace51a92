// pipeline_sink.h: the sink of a YAML job, or of CREATE TABLE/DATABASE AS. It writes many tables:
// each batch names its target and has that version's columns, and may retract.
//
// A table's first message is its creation. A schema change comes between two source transactions,
// after every row of the old shape, and concerns one column at most.
#pragma once

#include "runtime/connector.h"

// What becomes of a column that a table, which was there before the job, does not have.
typedef enum {
    MISSING_COLUMN_FAILS,
    MISSING_COLUMN_IS_ADDED,
    MISSING_COLUMN_IS_LEFT_OUT,
} MissingColumn;

typedef struct {
    TableUse use; // Has no columns. Its options are without those that the pipeline itself reads.
    MissingColumn missing_column;
    // A change that the target refuses is skipped, and a value that then does not fit is NULL.
    bool tries;
    int64_t change_timeout_ms; // How long a change may wait for a table's lock; 0 is no limit.
    size_t writers; // How many tables may be written at once. The node itself has one instance.
} PipelineSinkUse;

typedef struct {
    const char *name; // Its `type`.
    const char *doc;
    const Option *const *options; // Its tables, for the reference pages. Ends with NULL.
    bool refuses_try_evolve;
    MUST_USE bool (*plan)(const PipelineSinkUse *sink, SinkPlan *out, Error *err);
} PipelineSink;
