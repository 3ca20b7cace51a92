// apache_options.h: our options as Apache Flink and its connectors spell them. What has no equal
// there is refused by name.
#pragma once

#include "plan/planner.h"

// With 'connector' first.
MUST_USE bool apache_table_options(Arena *arena, const TableReference *reference, Settings *out,
                                   Error *err);
// With what makes Flink's defaults those of the job.
MUST_USE bool apache_session_options(Arena *arena, const Settings *ours, const Graph *graph,
                                     Settings *out, Error *err);
