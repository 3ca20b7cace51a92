// renames.h: when a rename breaks a transform, the job fails with its checkpoint still before that
// rename. The mended transform then has the new name, and meets the old one until the rename is
// replayed. So the failing run leaves a note in the state folder, which says what the name was.
#pragma once

#include "runtime/operator.h"

typedef struct {
    Str name;
    Str former_name;
} FormerName;

typedef ARRAY(FormerName) FormerNames;

// Both do nothing in a job without checkpoints.
MUST_USE bool renames_note(const Operator *owner, const SchemaChange *alter, Error *err);
MUST_USE bool renames_recall(const Operator *owner, Arena *arena, const TableVersion *table,
                             FormerNames *out, Error *err);

// Finds the column under that name or, failing that, under one that it had before.
bool renames_find(const FormerNames *renames, const Schema *schema, Str name, size_t *position);
