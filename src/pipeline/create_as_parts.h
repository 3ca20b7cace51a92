// create_as_parts.h: the two things that a CREATE ... AS statement can become.
#pragma once

#include "pipeline/create_as.h"
#include "pipeline/pipeline.h"

// `target` has no type unless it is in a live catalog. Sets *table to what the INSERT is to find
// under the target's name, or to NULL if that is there already.
MUST_USE bool create_as_insert(const Planner *planner, const Statement *create,
                               const LivePlace *target, const CatalogTable **table, AstInsert *out,
                               Error *err);

MUST_USE bool create_as_pipeline(const Planner *planner, const Statement *create,
                                 const LivePlace *source, const LivePlace *target, bool adds_tables,
                                 Pipeline *out, Error *err);

// Its WITH options, with variables replaced, on top of `options`.
MUST_USE bool create_as_add_options(const Planner *planner, const Settings *written,
                                    const LivePlace *place, Settings *options, Error *err);
