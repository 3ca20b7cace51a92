// target.h: a sink's table, to be read and mended apart from the job. Its rows are the columns that
// the sink writes, in the types in which it writes them.
#pragma once

#include "connectors/db/writer.h"

typedef struct {
    DbConnection scanner; // For reading all of it, during which the other serves for the rest.
    DbConnection connection;
    DbWriter writer;
    ColumnList key;
    DbBinding rows;
    DbBinding keys;
} Target;

// It lives in the arena. `version` is for a pipeline. Leaves *out NULL if there is no such table.
MUST_USE bool target_open(Arena *arena, const Node *sink, const JobConfig *job,
                          const TableVersion *version, Target **out, Error *err);

// What reading them back would give, for rows that come to the sink. The caller frees it.
Batch *target_fit(const Target *target, const Batch *sent);
// Whether the stored value is what the sink makes of the fitted one.
bool target_holds(const Target *target, size_t column, const Batch *fitted, size_t fitted_row,
                  const Batch *stored, size_t stored_row);

MUST_USE bool target_read_keys(Target *target, BatchVisitor visit, void *context, Error *err);
MUST_USE bool target_read_rows(Target *target, const Batch *keys, BatchVisitor visit, void *context,
                               Error *err);
// `changes` has fitted rows: deletes, of which only the key counts, and upserts.
MUST_USE bool target_write(Target *target, const Batch *changes, Error *err);
