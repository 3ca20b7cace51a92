// date_advice.h: which date patterns would read a value that a format has refused.
#pragma once

#include "base/buffer.h"

// Appends the common patterns that read the text, as SQL strings parted by " or ". More than one
// means that the text is ambiguous. False if there is none.
bool date_advice_patterns(Buffer *out, Str text, bool with_time);
