// listing.h: which files a table has.
#pragma once

#include "connectors/filesystem/filesystem.h"

// Their paths, each of which starts with the table's, with numbers in order: part-9 before part-10.
MUST_USE bool listing_find(Arena *arena, const FileTable *table, StrList *out, Error *err);
// Symbolic links are not resolved.
Str path_absolute(Arena *arena, Str path);
