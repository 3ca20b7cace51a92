// meaning.h: hashes of what a relation computes, from which state ids and a job's fingerprint are
// made. They leave out aliases, credentials, tuning and unused columns, so that such edits keep a
// job's state. Whatever they do take in is part of the checkpoint format.
#pragma once

#include "plan/relation.h"

void meaning_assign(Arena *arena, Relation *relation);

uint64_t meaning_add(uint64_t meaning, Str text);
uint64_t meaning_add_number(uint64_t meaning, uint64_t number);
uint64_t meaning_add_names(uint64_t meaning, const Schema *schema); // With their types.
