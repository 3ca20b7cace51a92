#include "connectors/db/rounds.h"

#include <ctype.h>

#include "base/hash_map.h"
#include "vector/packed_row.h"

// What the round has done to one key so far.
typedef struct {
    uint32_t first;
    uint32_t upsert; // NO_ROW if there is none since the last delete.
    bool deleted;
} KeyHistory;

typedef struct {
    Arena *arena;
    const DbRoundRules *rules;
    Batch *changes;
    size_t start;
    bool *needed; // For each row from `start` on.
    DbRounds rounds;

    size_t round_start;
    HashMap *keys; // By folded key.
    bool has_upsert;
    bool has_unfoldable_upsert;
    Buffer folded;
} Planner;

// Keys that a collation takes as equal fold to the same bytes, as far as they are ASCII. Returns
// false for any other text, which for all we know may equal anything.
static bool fold_key(Planner *planner, size_t row) {
    const DbRoundRules *rules = planner->rules;
    bool is_ascii = true;
    planner->folded.len = 0;
    for (size_t i = 0; i < rules->key.count; i++) {
        const Vector *vector = &planner->changes->columns[rules->key.items[i]];
        if (!column_list_find(&rules->collated, rules->key.items[i], NULL)) {
            value_pack(&planner->folded, vector, row);
            continue;
        }
        Str text = VALUES(vector, Str)[row];
        for (size_t at = 0; at < text.len; at++) {
            unsigned char byte = (unsigned char)text.data[at];
            is_ascii &= byte < 0x80;
            if (byte >= 0x80 || isalnum(byte))
                buffer_append_char(&planner->folded, (char)tolower(byte));
        }
        buffer_append_char(&planner->folded, 0);
    }
    return is_ascii;
}

static int compare_keys(const Planner *planner, size_t left, size_t right) {
    for (size_t i = 0; i < planner->rules->key.count; i++) {
        const Vector *vector = &planner->changes->columns[planner->rules->key.items[i]];
        int order = vector_compare(vector, left, vector, right);
        if (order)
            return order;
    }
    return 0;
}

static Selection needed_rows(const Planner *planner, size_t end, bool deletes) {
    uint32_t *rows = ARENA_ARRAY(planner->arena, uint32_t, end - planner->round_start);
    size_t count = 0;
    for (size_t row = planner->round_start; row < end; row++)
        if (planner->needed[row - planner->start] &&
            (batch_kind(planner->changes, row) == ROW_DELETE) == deletes)
            rows[count++] = (uint32_t)row;
    return (Selection){rows, count};
}

static void end_round(Planner *planner, size_t end) {
    DbRound round = {needed_rows(planner, end, true), needed_rows(planner, end, false),
                     planner->rules->in_order || planner->has_unfoldable_upsert};
    ARRAY_PUSH(planner->arena, &planner->rounds, round);
    hash_map_free(&planner->keys);
    planner->round_start = end;
    planner->has_upsert = false;
    planner->has_unfoldable_upsert = false;
}

// Whether the change must not be reordered with those that the round holds.
static bool needs_new_round(const Planner *planner, size_t row, const KeyHistory *history,
                            bool is_foldable) {
    const DbRoundRules *rules = planner->rules;
    bool is_vague = !is_foldable || planner->has_unfoldable_upsert;
    if (batch_kind(planner->changes, row) == ROW_DELETE && planner->has_upsert &&
        (rules->in_order || is_vague))
        return true;
    if (!history)
        return false;
    if (rules->collated.count && compare_keys(planner, history->first, row) != 0)
        return true;
    // Merging would carry old values past the upserts in between.
    bool keeps_apart = rules->in_order || (is_vague && rules->merge == DB_MERGE_NON_NULL);
    keeps_apart |= rules->deletes_keep_rows && batch_kind(planner->changes, row) == ROW_DELETE;
    return keeps_apart && history->upsert != NO_ROW;
}

static void fill_nulls(Batch *changes, size_t row, size_t earlier) {
    for (size_t i = 0; i < changes->column_count; i++)
        if (vector_is_null(&changes->columns[i], row))
            vector_copy_value(&changes->columns[i], row, &changes->columns[i], earlier);
}

static void record(Planner *planner, size_t row, KeyHistory *history) {
    bool is_delete = batch_kind(planner->changes, row) == ROW_DELETE;
    if (history->upsert != NO_ROW) {
        if (!is_delete && planner->rules->merge == DB_MERGE_NOTHING)
            return;
        if (!is_delete && planner->rules->merge == DB_MERGE_NON_NULL)
            fill_nulls(planner->changes, row, history->upsert);
        planner->needed[history->upsert - planner->start] = false;
    }
    // A delete stays even if an upsert follows, to clear the columns that we do not write.
    planner->needed[row - planner->start] = !is_delete || !history->deleted;
    history->deleted |= is_delete;
    history->upsert = is_delete ? NO_ROW : (uint32_t)row;
}

static void add_change(Planner *planner, size_t row) {
    bool is_foldable = fold_key(planner, row);
    Str key = buffer_str(&planner->folded);
    uint64_t hash = hash_bytes(key);
    MapEntry *entry = planner->keys ? hash_map_find(planner->keys, key, hash) : NULL;
    if (needs_new_round(planner, row, entry ? entry->value : NULL, is_foldable)) {
        end_round(planner, row);
        entry = NULL;
    }
    if (!planner->keys)
        planner->keys = hash_map_new();
    if (!entry) {
        entry = hash_map_obtain(planner->keys, key, hash, sizeof(KeyHistory), NULL);
        *(KeyHistory *)entry->value = (KeyHistory){.first = (uint32_t)row, .upsert = NO_ROW};
    }
    record(planner, row, entry->value);
    if (batch_kind(planner->changes, row) != ROW_DELETE) {
        planner->has_upsert = true;
        planner->has_unfoldable_upsert |= !is_foldable;
    }
}

// As rows are without a key, and in a snapshot.
static bool are_independent(const Planner *planner, size_t end) {
    const DbRoundRules *rules = planner->rules;
    TRY(!rules->in_order && rules->collated.count == 0);
    for (size_t row = planner->start + 1; rules->key.count && row < end; row++)
        TRY(compare_keys(planner, row - 1, row) < 0);
    return true;
}

DbRounds db_rounds_plan(Arena *arena, const DbRoundRules *rules, Batch *changes, size_t start,
                        size_t end) {
    Planner planner = {
        arena, rules, changes, start, ARENA_ARRAY(arena, bool, end - start), .round_start = start};
    if (are_independent(&planner, end))
        memset(planner.needed, true, end - start);
    else
        for (size_t row = start; row < end; row++)
            add_change(&planner, row);
    end_round(&planner, end);
    buffer_free(&planner.folded);
    return planner.rounds;
}
