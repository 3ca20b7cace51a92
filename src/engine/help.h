// help.h: what HELP says. Apart from the statements, it comes from the engine's own tables.
#pragma once

#include "engine/listing.h"

// A topic is a statement, a function, a connector, a format or an option, in any letter case.
// Without one, it gives an overview.
MUST_USE bool help_on(Arena *arena, Str topic, Listing *out, Error *err);
StrList help_topics(Arena *arena); // All but the options.
