// hash_map.h: the one hash table, from bytes to bytes, by open addressing. It copies keys and owns
// values. An entry keeps its address until it is removed. Callers pass the hash, so that they can
// compute a batch of them first and prefetch.
#pragma once

#include "base/str.h"

// XXH3. Key groups and checksums are derived from it, so it is part of the stored formats.
uint64_t hash_bytes(Str bytes);

typedef struct HashMap HashMap;

typedef struct {
    uint64_t hash;
    void *value;   // Aligned for any type.
    int64_t stamp; // For the map's owner, like `marks`. Both start as 0.
    uint32_t value_size;
    uint32_t value_capacity;
    uint32_t key_size;
    uint32_t marks;
    char key[];
} MapEntry;

static inline Str map_entry_key(const MapEntry *entry) {
    return (Str){entry->key, entry->key_size};
}

static inline Str map_entry_value(const MapEntry *entry) {
    return (Str){entry->value, entry->value_size};
}

HashMap *hash_map_new(void);
void hash_map_free(HashMap **map);
void hash_map_clear(HashMap *map);
size_t hash_map_count(const HashMap *map);
size_t hash_map_size(const HashMap *map); // The bytes that it holds.

void hash_map_prefetch(const HashMap *map, uint64_t hash);
MapEntry *hash_map_find(const HashMap *map, Str key, uint64_t hash); // NULL if absent.
// Finds the entry, or adds one with `value_size` zero bytes. `added` may be NULL.
MapEntry *hash_map_obtain(HashMap *map, Str key, uint64_t hash, size_t value_size, bool *added);
void hash_map_remove(HashMap *map, MapEntry *entry);

// These may move the value. Resizing keeps the bytes that fit, and zeroes those that it adds.
void hash_map_resize_value(HashMap *map, MapEntry *entry, size_t size);
void hash_map_set_value(HashMap *map, MapEntry *entry, Str value);
void hash_map_append_value(HashMap *map, MapEntry *entry, Str more);

// Walks the entries in no order, from a cursor of 0, until NULL. Add and remove none meanwhile.
MapEntry *hash_map_next(const HashMap *map, size_t *cursor);
