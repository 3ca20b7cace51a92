// map_entry.h: a key and its value, in one allocation that keeps its address. A value that outgrows
// its first size moves out. The hash map and the state tables are made of these.
#pragma once

#include "base/pool.h"
#include "base/str.h"

typedef struct {
    uint64_t hash;
    void *value;   // Aligned to 8 bytes.
    int64_t stamp; // For the entry's owner, like `marks`. Both start as 0.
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

// Asks for its first two cache lines, which mostly hold its key and value too.
static inline void map_entry_prefetch(const MapEntry *entry) {
    __builtin_prefetch(entry);
    __builtin_prefetch((const char *)entry + 64);
}

// The value is zeroed. The `header_size` bytes before the entry, a multiple of 8, are the
// caller's.
MapEntry *map_entry_new(Pool *pool, size_t header_size, Str key, uint64_t hash, size_t value_size);
void map_entry_free(Pool *pool, MapEntry *entry, size_t header_size);
size_t map_entry_size(const MapEntry *entry); // The bytes that it holds, without its header.

// Keeps the bytes that fit, and zeroes those that it adds. Returns by how much its size grew.
size_t map_entry_resize_value(Pool *pool, MapEntry *entry, size_t size);
size_t map_entry_set_value(Pool *pool, MapEntry *entry, Str value);
size_t map_entry_append_value(Pool *pool, MapEntry *entry, Str more);
