// origin.h: one source table of a copy, read apart from the job. It gives rows as they leave the
// job's source. It lives in the arena.
#pragma once

#include "audit/copies.h"
#include "audit/lineage.h"
#include "audit/target.h"
#include "expr/expr.h"

// The tables of one flow share these.
typedef struct {
    DbConnection scanner; // For reading all of a table, during which the other serves for the rest.
    DbConnection connection;
} OriginLink;

typedef struct {
    OriginLink *link;
    TableName name;
    const Outlet *outlet; // NULL unless it is a CDC source's.
    DbBinding rows;
    bool skips_unfit;

    DbBinding keys; // One of its unique keys, and
    Exprs probes;   // how to compute that from a key of the target.
} Origin;

OriginLink *origin_link_new(Arena *arena, const Inflow *flow);
// `table` is a position in the flow's list, if it has one.
MUST_USE bool origin_open(Arena *arena, const Inflow *flow, OriginLink *link, size_t table,
                          Origin *out, Error *err);
// Fails, with the reason, unless a key of the target leads back to one row of this table.
MUST_USE bool origin_trace_key(Origin *origin, Arena *arena, const Lineage *lineage,
                               const Target *target, Error *err);

MUST_USE bool origin_read_all(const Origin *origin, BatchVisitor visit, void *context, Error *err);
// At least the rows from which those keys of the target would come.
MUST_USE bool origin_read_for(const Origin *origin, const Batch *target_keys, BatchVisitor visit,
                              void *context, Error *err);
