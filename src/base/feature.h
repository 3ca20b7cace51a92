// feature.h: the refusal of a feature that a build leaves out. Each feature of meson_options.txt
// has a file *absent.c, which is compiled in its place, so no other code needs to know.
#pragma once

#include "base/error.h"

// Returns false. `option` is the feature's name in meson_options.txt.
MUST_USE static inline bool feature_refuse(const char *what, const char *option, Error *err) {
    error_set(err, (Span){0}, "this build of Millrace leaves out %s", what);
    return WITH_HINT(err, "Use one that is configured with -D%s=enabled.", option);
}
