// suggest.h: "Did you mean ...?". Start from {.given = word}, offer each candidate, then hint.
#pragma once

#include "base/str.h"

typedef struct {
    Str given;
    Str best; // Empty until a candidate comes close enough.
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, Str candidate);
// Sets the error's hint if a candidate was close, and returns whether one was.
bool suggestion_hint(const Suggestion *suggestion, Error *err);
