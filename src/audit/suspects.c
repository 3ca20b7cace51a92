#include "audit/suspects.h"

#include <uv.h>

#include "base/clock.h"

enum { MAX_WATCHED_BYTES = 32 << 20, KEYS_AT_A_LOOK = 512 };
enum { FIRST_PAUSE_MS = 20, LOOKS_IN_PATIENCE = 8, PATIENCES_FOR_BUSY_ROWS = 3 };

typedef struct {
    int64_t first_seen_ms; // 0 before the first look.
    int64_t changed_ms;    // On either side.
    uint64_t expected_hash;
    uint64_t stored_hash;
    bool stored_has_changed;
} Watch;

void suspects_free(Suspects *suspects) {
    hash_map_free(&suspects->watched);
}

bool suspects_add(Suspects *suspects, Str packed_key) {
    if (!suspects->watched)
        suspects->watched = hash_map_new();
    hash_map_obtain(suspects->watched, packed_key, hash_bytes(packed_key), sizeof(Watch), NULL);
    return hash_map_size(suspects->watched) < MAX_WATCHED_BYTES;
}

static bool find_fault(const Suspects *self, Verdict *verdict) {
    bool is_expected = verdict->expected->first[verdict->key] != NO_ROW;
    bool is_stored = verdict->stored->first[verdict->key] != NO_ROW;
    verdict->fault = !is_expected ? ROW_IS_EXTRA : is_stored ? ROW_IS_CHANGED : ROW_IS_MISSING;
    if (self->seeks_extra)
        return is_stored && !is_expected;
    return is_expected && (!is_stored || !comparison_agrees(self->comparison, verdict->expected,
                                                            verdict->stored, verdict->key));
}

static void note_look(const Suspects *self, Watch *watch, const Verdict *verdict, int64_t now_ms) {
    uint64_t expected = sighting_hash(self->comparison, verdict->expected, verdict->key);
    uint64_t stored = sighting_hash(self->comparison, verdict->stored, verdict->key);
    if (!watch->first_seen_ms)
        *watch = (Watch){now_ms, now_ms, expected, stored};
    if (expected != watch->expected_hash || stored != watch->stored_hash)
        *watch = (Watch){watch->first_seen_ms, now_ms, expected, stored,
                         watch->stored_has_changed || stored != watch->stored_hash};
}

typedef ARRAY(MapEntry *) Entries;

// The target is read last, and time is counted from the end of one look to the start of another.
static bool look_at(Suspects *self, MapEntry *const *entries, size_t count, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    StrList keys = {0};
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(arena, &keys, str_copy(arena, map_entry_key(entries[i])));
    CLEANUP(sighting_free) Sighting expected = {0};
    CLEANUP(sighting_free) Sighting stored = {0};
    int64_t start_ms = clock_steady_ms();
    TRY(comparison_see_expected(self->comparison, &keys, &expected, err));
    TRY(comparison_see_stored(self->comparison, &keys, &stored, err));
    int64_t end_ms = clock_steady_ms();
    StrList guilty = {0};
    for (size_t i = 0; i < count; i++) {
        Verdict verdict = {.expected = &expected, .stored = &stored, .key = i};
        Watch *watch = entries[i]->value;
        if (find_fault(self, &verdict)) {
            note_look(self, watch, &verdict, end_ms);
            bool is_still = start_ms - watch->changed_ms >= self->patience_ms;
            if (!is_still &&
                start_ms - watch->first_seen_ms < self->patience_ms * PATIENCES_FOR_BUSY_ROWS)
                continue;
            if (is_still || !watch->stored_has_changed) {
                self->convict(self->context, &verdict);
                ARRAY_PUSH(arena, &guilty, keys.items[i]);
            } else {
                self->undecided++;
            }
        }
        hash_map_remove(self->watched, entries[i]);
    }
    return !self->mends || comparison_mend(self->comparison, &guilty, err);
}

static bool look_at_all(Suspects *self, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    Entries entries = {0};
    size_t cursor = 0;
    for (MapEntry *entry; (entry = hash_map_next(self->watched, &cursor));)
        ARRAY_PUSH(arena, &entries, entry);
    for (size_t start = 0; start < entries.count; start += KEYS_AT_A_LOOK)
        TRY(look_at(self, entries.items + start, MIN(entries.count - start, KEYS_AT_A_LOOK), err));
    return true;
}

bool suspects_settle(Suspects *suspects, Error *err) {
    int64_t longest_pause_ms = suspects->patience_ms / LOOKS_IN_PATIENCE;
    for (int64_t pause_ms = FIRST_PAUSE_MS; suspects->watched; pause_ms *= 2) {
        TRY(look_at_all(suspects, err));
        pause_ms = MIN(pause_ms, longest_pause_ms);
        if (hash_map_count(suspects->watched) == 0)
            hash_map_free(&suspects->watched);
        else
            uv_sleep((unsigned)pause_ms);
    }
    return true;
}
