// catalog_file.h: the SQLite file in which definitions outlast a session, each as its CREATE
// statement, with variables unexpanded. It is open only while it is read or written, so any number
// of sessions may share it.
#pragma once

#include "catalog/entries.h"

typedef struct {
    Str name;
    Str statement;
    Namespace current;
} StoredDefinition;

typedef ARRAY(StoredDefinition) StoredDefinitions;

// In the order in which they were made. A missing file holds none, and is not created.
MUST_USE bool catalog_file_read(const char *path, Arena *arena, StoredDefinitions *out, Error *err);
// The first of these creates the file, for its owner alone.
MUST_USE bool catalog_file_add(const char *path, const Entry *entry, Error *err);
MUST_USE bool catalog_file_remove(const char *path, const Entry *entry,
                                  Error *err); // And its contents.
