// savepoint.h: a copy of a stopped job's checkpoint that nothing ever changes. It is laid out as a
// checkpoint folder with one job, and its store carries an id, which a job restored from it keeps.
#pragma once

#include "runtime/recovery.h"

// Makes a new folder in `parent`, and returns its path. The store must be closed.
MUST_USE bool savepoint_create(Arena *arena, const StoreClaim *claim, Str parent, Str *path,
                               Error *err);

MUST_USE bool savepoint_open(Str path, Store **out, Error *err); // Only to be read.
// Replaces the claimed store with the savepoint's, and opens it anew.
MUST_USE bool savepoint_restore(Str path, Store *savepoint, StoreClaim *claim, Error *err);
