// comparison.h: a target table, and the rows that its sources call for. It finds the keys on which
// the two disagree at one glance, and looks at such keys again. It lives in the arena.
#pragma once

#include "audit/origin.h"
#include "base/hash_map.h"

typedef struct {
    Origin origin;
    Chain *chain;
} Feeder;

typedef struct {
    const Copy *copy;
    Target *target; // NULL if there is no such table.
    ARRAY(Feeder) feeders;
    bool *varies; // For each of the target's columns: see Descent.
    bool keeps_deleted_rows;
    bool is_refused; // After a failure: the job is to blame, and not a server.
} Comparison;

// What can be told without asking a server. Fails with the reason.
MUST_USE bool comparison_vet_path(const Path *path, Error *err);
MUST_USE bool comparison_open(Arena *arena, const Copy *copy, Comparison *out, Error *err);

typedef bool (*KeyVisitor)(void *context, Str packed_key, Error *err);

typedef struct {
    KeyVisitor suspect;
    // After each batch, with the count of rows so far. Only then may the comparison be used.
    bool (*pause)(void *context, uint64_t rows, Error *err);
    void *context;
} Search;

// Keys of the target that no source row calls for.
MUST_USE bool comparison_find_extra(Comparison *self, const Search *search, Error *err);
// Keys of source rows that the target lacks, or holds with other values.
MUST_USE bool comparison_find_unmatched(Comparison *self, const Search *search, Error *err);

// Some keys, and the rows that each has on one side: seldom more than one.
typedef struct {
    Batch *keys;
    Batch *rows;
    uint32_t *first; // For each key, one of its rows, or NO_ROW; and
    Buffer next;     // for each row, another of its key's, as a uint32_t.
} Sighting;

void sighting_free(Sighting *sighting);
uint64_t sighting_hash(const Comparison *self, const Sighting *sighting, size_t key);

MUST_USE bool comparison_see_expected(Comparison *self, const StrList *keys, Sighting *out,
                                      Error *err);
MUST_USE bool comparison_see_stored(Comparison *self, const StrList *keys, Sighting *out,
                                    Error *err);
// Both sides have the key. Where shards share it, any one's row will do.
bool comparison_agrees(const Comparison *self, const Sighting *expected, const Sighting *stored,
                       size_t key);
// Makes the target's rows for those keys what the sources call for, even while the job writes.
MUST_USE bool comparison_mend(Comparison *self, const StrList *keys, Error *err);
