// map_entry.h: a key and its value, in one allocation that keeps its address. A value that outgrows
// its first size moves out. The hash map and the state tables are made of these.
#pragma once

#include "base/str.h"

typedef struct {
    uint64_t hash;
    void *value;   // Aligned for any type.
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

// The value is zeroed. The `header_size` bytes before the entry, a multiple of 16, are the
// caller's.
MapEntry *map_entry_new(size_t header_size, Str key, uint64_t hash, size_t value_size);
void map_entry_free(MapEntry *entry, size_t header_size);
size_t map_entry_size(const MapEntry *entry); // The bytes that it holds, without its header.

// Keeps the bytes that fit, and zeroes those that it adds. Returns by how much its size grew.
size_t map_entry_resize_value(MapEntry *entry, size_t size);
size_t map_entry_set_value(MapEntry *entry, Str value);
size_t map_entry_append_value(MapEntry *entry, Str more);
