// filter.h: turns a query's filter into a condition for the database, to spare reading rows. The
// job still applies the filter, so the condition may let too many rows through, but never too few.
// It therefore has only the comparisons whose outcome no collation, rounding or time zone can
// change.
#pragma once

#include "connectors/db/driver.h"
#include "expr/expr.h"

// `filter` is over the declared columns, and may be NULL. The result calls the table `t`, and is
// empty if no part of the filter will do.
Str db_filter_sql(Arena *arena, const Expr *filter, const DbDeclaration *declared,
                  const DbTable *table);
