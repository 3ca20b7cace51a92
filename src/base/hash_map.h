// hash_map.h: the one hash table, from bytes to bytes, by open addressing. It copies keys and owns
// values. An entry keeps its address until it is removed. Callers pass the hash, so that they can
// compute a batch of them first and prefetch.
#pragma once

#include "base/map_entry.h"

// XXH3. Key groups and checksums are derived from it, so it is part of the stored formats.
uint64_t hash_bytes(Str bytes);

typedef struct HashMap HashMap;

HashMap *hash_map_new(void);
void hash_map_free(HashMap **map);
void hash_map_clear(HashMap *map);
size_t hash_map_count(const HashMap *map);
size_t hash_map_size(const HashMap *map); // The bytes that it holds.

void hash_map_prefetch(const HashMap *map, uint64_t hash); // Its slot.
// An entry with this hash, or NULL. It reads only slots, so the entry can be prefetched in turn.
const MapEntry *hash_map_guess(const HashMap *map, uint64_t hash);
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
// For emptying the map: some entry, or NULL. The cursor saves searching from the start each time.
MapEntry *hash_map_any(const HashMap *map, size_t *cursor);
