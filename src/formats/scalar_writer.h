// scalar_writer.h: values as Flink spells them outside SQL.
#pragma once

#include "formats/format.h"

// As csv and json have it, without quotes. The value is not NULL, text or nested.
void scalar_write(Buffer *out, const Codec *codec, const Vector *vector, size_t row);

// As Java's toString has it: for the print connector and the names of partitions.
void java_write_value(Buffer *out, const Vector *vector, size_t row);
void java_write_row(Buffer *out, RowKind kind, const Vector *fields, size_t count, size_t row);
