// keywords.h: the words that the grammar knows.
#pragma once

#include "base/str.h"

typedef struct {
    const char *text;
    int kind;           // TK_*
    const char *before; // If set, it is a keyword only before one of these, between spaces.
} Keyword;

extern const Keyword keywords[];
extern const size_t keyword_count;

const Keyword *keyword_find(Str word); // In any letter case; NULL if it is none.
