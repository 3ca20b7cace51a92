// raw.h: the format whose one column is the whole record.
#pragma once

#include "formats/format.h"

extern const Format raw_format;
