// lookup.h: a database table as the right side of a lookup join. Caches and retries are the join's.
#pragma once

#include "connectors/db/driver.h"

typedef struct {
    DbDeclaration table;
    int64_t max_matches;         // As in LookupPlan, so that further ones are never held in memory.
    const DbServer *scan_server; // Unless it is NULL, for a join that is not on the whole key.
} DbLookupConfig;

extern const LookupClass db_lookup_class;
