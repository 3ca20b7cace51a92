// lineage.h: where each column that a sink gets has come from.
#pragma once

#include "audit/chain.h"
#include "connectors/cdc/outlet.h"

typedef struct {
    // The source's column that it is, perhaps after casts that lose nothing; or NO_COLUMN.
    size_t source;
    bool varies; // It depends on when or how the row was read, as NOW() and op_ts do.
} Descent;

typedef struct {
    ARRAY(Descent) columns;
    bool filter_varies;
    bool keeps_deleted_rows;
} Lineage;

// For a path that a chain can run. `outlet` is NULL unless the source is a CDC source, and `target`
// unless it is a pipeline's.
MUST_USE bool lineage_trace(Arena *arena, const Path *path, const Outlet *outlet,
                            const TableVersion *target, Lineage *out, Error *err);
