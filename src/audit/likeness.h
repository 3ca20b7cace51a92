// likeness.h: whether a database's column holds what writing a value to it would have left there.
// A column may round a number or a time, and respell JSON.
#pragma once

#include "connectors/db/driver.h"

// The two vectors have one type.
bool value_is_stored_as(const DbColumn *column, const Vector *written, size_t written_row,
                        const Vector *stored, size_t stored_row);
