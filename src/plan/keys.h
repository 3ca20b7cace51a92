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

// The input columns whose values a calc keeps apart in these of its outputs. False if some has
// none.
bool calc_input_columns(Arena *arena, const Calc *calc, const ColumnList *outputs,
                        ColumnList *inputs);

bool scan_needs_normalizing(const Scan *scan, const JobConfig *config);
