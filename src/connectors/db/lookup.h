// lookup.h: a database table as the right side of a lookup join. Caches and retries are the join's.
#pragma once

#include "connectors/db/driver.h"

extern const LookupClass db_lookup_class; // Its config is a DbDeclaration.
