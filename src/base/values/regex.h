// regex.h: regular expressions in Java's syntax, compiled to machine code by PCRE2. A Regex is
// immutable, so any number of threads may use it at once.
#pragma once

#include "base/buffer.h"

typedef struct Regex Regex;

typedef enum { REGEX_ANYWHERE, REGEX_WHOLE } RegexScope; // As Java's find() and matches().

// The result lives as long as the arena.
MUST_USE bool regex_compile(Arena *arena, Str pattern, RegexScope scope, const Regex **out,
                            Error *err);
// For a malformed pattern, succeeds with NULL and the reason. Fails only for one that Java may take
// and we cannot.
MUST_USE bool regex_compile_if_valid(Arena *arena, Str pattern, RegexScope scope, const Regex **out,
                                     Error *err);
size_t regex_group_count(const Regex *regex);
void regex_append_literal(Buffer *pattern, Str text); // Escaped, so that it matches only itself.

// Matching fails if it backtracks too much, which would otherwise stall a job for hours.
MUST_USE bool regex_matches(const Regex *regex, Str text, bool *matches, Error *err);

// Walks over the matches in a text. Start with only `regex` and `text` set.
typedef struct {
    const Regex *regex;
    Str text;
    bool found;
    size_t start; // Of the match, in bytes.
    size_t end;
} RegexSearch;

MUST_USE bool regex_next(RegexSearch *search, Error *err);
// A group of the thread's latest match; 0 is all of it. False if the group took no part.
bool regex_group(const RegexSearch *search, size_t group, Str *out);
