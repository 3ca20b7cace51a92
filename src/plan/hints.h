// hints.h: what /*+ ... */ may say. One that would change results is honoured or refused.
#pragma once

#include "operators/lookup_join.h"

// Those after a table's name: the options that they override.
MUST_USE bool hints_table_options(Arena *arena, const AstHints *hints, const JobConfig *config,
                                  Settings *out, Error *err);
// Those after SELECT.
MUST_USE bool hints_check_query(Arena *arena, const AstQuery *select, Error *err);
// What a LOOKUP hint asks for a lookup table.
MUST_USE bool hints_miss_retry(Arena *arena, const AstHints *hints, const AstFrom *table,
                               MissRetry *out, Error *err);
