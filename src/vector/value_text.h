// value_text.h: a value as Flink shows it.
#pragma once

#include "base/values/time_zone.h"
#include "vector/vector.h"

// TRUE, 1.0E7, x'6869', [1, NULL], and NULL for a NULL. That is its CAST to STRING, except that
// the cast decodes bytes. The zone is for TIMESTAMP_LTZ.
void value_format(Buffer *out, const Vector *vector, size_t row, const TimeZone *zone);
