// fitting.h: makes a sink's rows fit the table that is really there. It leaves out the columns that
// are not to be written, and converts the values that the database would spell otherwise.
#pragma once

#include "connectors/db/sink.h"

typedef struct {
    Schema given;     // Of the rows that come.
    ColumnList kept;  // Which of those columns are written.
    Schema fitted;    // Of these, once they are converted.
    bool drops_unfit; // A value that its column cannot hold becomes NULL.
    const TimeZone *zone;
} DbFitting;

// Narrows and retypes `declared` to match.
DbFitting db_fitting_plan(Arena *arena, const DbSinkConfig *config, const DbTable *table,
                          DbDeclaration *declared);
// The result shares its vectors with `changes`. The caller frees it.
Batch *db_fitting_apply(const DbFitting *fitting, const Batch *changes);
