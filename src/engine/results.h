// results.h: carries one statement's rows to the front end, as the sink of a query or directly.
#pragma once

#include "engine/front_end.h"
#include "runtime/connector.h"

typedef struct Results Results;

Results *results_new(Arena *arena, const FrontEnd *front_end);     // Lives in the arena.
void results_describe(Results *results, ResultWriter description); // Once, before the first row.
SinkPlan results_sink(Results *results);

// These fail, too, once nobody reads the output. The first shows the header without waiting for
// a row, and is optional.
MUST_USE bool results_begin(Results *results, Error *err);
MUST_USE bool results_append(Results *results, const Batch *borrowed, Error *err);
MUST_USE bool results_end(Results *results, bool complete, Error *err);
void results_abandon(Results *results); // Instead of results_end, after a failure.

bool results_unread(const Results *results); // The reader has gone, which is no error to report.
