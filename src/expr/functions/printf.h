// printf.h: the kernels of PRINTF, which lays values out as java.util.Formatter does.
#pragma once

#include "expr/function.h"

MUST_USE bool string_printf(Call *call, Str format, Str *out);
MUST_USE bool string_printf_values(Call *call, Str format, Value first, Rest rest, Str *out);
