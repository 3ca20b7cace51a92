// keyed_table.h: an operator's state from key to value. It is a hash map that knows which entries
// have changed since the last checkpoint, and when. Operators get theirs from the runtime, already
// restored, and never see the store.
#pragma once

#include "base/hash_map.h"
#include "state/snapshot.h"

typedef struct KeyedTable KeyedTable;

typedef struct {
    bool checkpointed;
    int64_t ttl_ms; // An entry left unchanged this long may be dropped; 0 is never.
    void (*before_expiry)(void *context, const MapEntry *entry); // May be NULL.
    void *context;
} KeyedTableConfig;

KeyedTable *keyed_table_new(KeyedTableConfig config);
void keyed_table_free(KeyedTable **table);

// For finding and prefetching, and for resizing the values that keyed_table_change returns.
HashMap *keyed_table_map(const KeyedTable *table);
// Finds the entry or adds one, as hash_map_obtain does, and notes that its value will change.
MapEntry *keyed_table_change(KeyedTable *table, Str key, uint64_t hash, size_t value_size,
                             bool *added);
void keyed_table_remove(KeyedTable *table, MapEntry *entry);
void keyed_table_expire(KeyedTable *table, int64_t now_ms);

// Adds the changes since the last call, in blocks that differ from `id` only in their key group.
void keyed_table_snapshot(KeyedTable *table, GroupId id, Snapshot *out);
// Call it once the stored blocks have been applied to the map.
void keyed_table_mark_restored(KeyedTable *table);
