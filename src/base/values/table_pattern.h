// table_pattern.h: lists of tables as YAML jobs write them: `shop.\.*, crm_[0-9]+.customer`. A bare
// dot parts database from table, `\.` is any character, and each part must match whole, in any
// case.
#pragma once

#include "base/values/regex.h"

typedef struct {
    const Regex *database;
    const Regex *table;
} TablePattern;

typedef ARRAY(TablePattern) TablePatterns; // Immutable, so any thread may use them.

MUST_USE bool table_patterns_parse(Arena *arena, Str text, TablePatterns *out, Error *err);
// Sets *out to the first pattern that matches, or to NULL.
MUST_USE bool table_patterns_find(const TablePatterns *patterns, Str database, Str table,
                                  const TablePattern **out, Error *err);
// For a name that it matches: the groups of both parts, in order.
MUST_USE bool table_pattern_groups(Arena *arena, const TablePattern *pattern, Str database,
                                   Str table, StrList *out, Error *err);

// These write one part of a pattern: from an ordinary regular expression, or from a name.
void table_pattern_append_regex(Buffer *out, Str regex);
void table_pattern_append_name(Buffer *out, Str name);
