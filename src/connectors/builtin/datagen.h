// datagen.h: the source of made-up rows.
#pragma once

#include "runtime/connector.h"

// For a sink that is often declared LIKE a datagen table, and so inherits options that it has no
// use for: gives a notice for each of those, and refuses any other that `own` does not know.
MUST_USE bool datagen_excuse_options(const TableUse *table, const Option *own, const char *owner,
                                     Error *err);
