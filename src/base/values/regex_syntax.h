// regex_syntax.h: rewrites what Java spells differently from PCRE2. Only regex.c needs it.
#pragma once

#include "base/buffer.h"

// Most mistakes are passed on, for PCRE2 to report.
MUST_USE bool regex_syntax_translate(Buffer *out, Str java, Error *err);
