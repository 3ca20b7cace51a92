// keys.h: what is known about the keys of a relation, which decides how cheap its changelog can be.
#pragma once

#include "plan/relation.h"

// No two of its rows at one time agree in all of these columns.
bool relation_has_key(Arena *arena, const Relation *relation, const ColumnList *columns);
// It can emit upserts on these columns, with no state spent on that.
bool relation_can_upsert(Arena *arena, const Relation *relation, const ColumnList *key);
// The columns that tell its rows apart: a key with none to spare, or else all that a retraction
// repeats.
ColumnList relation_identity(Arena *arena, const Relation *relation);
// Whether a retraction has the value that its row had. A clock and metadata such as op_ts do not.
bool relation_column_repeats(const Relation *relation, size_t column);
ColumnList relation_repeating_columns(Arena *arena, const Relation *relation);
