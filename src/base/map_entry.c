#include "base/map_entry.h"

#include <stdalign.h>

#include "base/error.h"

enum { ALLOCATOR_OVERHEAD = 16 };

static size_t value_offset(size_t key_size) {
    size_t alignment = alignof(max_align_t);
    return (sizeof(MapEntry) + key_size + alignment - 1) / alignment * alignment;
}

static bool value_is_inline(const MapEntry *entry) {
    return entry->value == (const char *)entry + value_offset(entry->key_size);
}

MapEntry *map_entry_new(size_t header_size, Str key, uint64_t hash, size_t value_size) {
    ASSERT(key.len <= UINT32_MAX && value_size <= UINT32_MAX - 8);
    size_t offset = value_offset(key.len);
    // The allocator gives 8 more than a multiple of 16 anyway. So the value is never empty either,
    // and its address cannot be mistaken for that of the next allocation.
    size_t capacity = (value_size + 7) / 16 * 16 + 8;
    char *memory = memory_resize(NULL, header_size + offset + capacity);
    MapEntry *entry = (MapEntry *)(memory + header_size);
    *entry = (MapEntry){.hash = hash,
                        .value = memset((char *)entry + offset, 0, value_size),
                        .value_size = (uint32_t)value_size,
                        .value_capacity = (uint32_t)capacity,
                        .key_size = (uint32_t)key.len};
    if (key.len)
        memcpy(entry->key, key.data, key.len);
    return entry;
}

void map_entry_free(MapEntry *entry, size_t header_size) {
    if (!value_is_inline(entry))
        free(entry->value);
    free((char *)entry - header_size);
}

size_t map_entry_size(const MapEntry *entry) {
    return ALLOCATOR_OVERHEAD + value_offset(entry->key_size) + entry->value_capacity;
}

static size_t reserve(MapEntry *entry, size_t size) {
    if (size <= entry->value_capacity)
        return 0;
    ASSERT(size <= UINT32_MAX);
    size_t old_capacity = entry->value_capacity;
    size_t capacity = MAX(size, MIN(old_capacity * 3 / 2, (size_t)UINT32_MAX));
    if (value_is_inline(entry))
        entry->value = memcpy(memory_resize(NULL, capacity), entry->value, entry->value_size);
    else
        entry->value = memory_resize(entry->value, capacity);
    entry->value_capacity = (uint32_t)capacity;
    return capacity - old_capacity;
}

size_t map_entry_resize_value(MapEntry *entry, size_t size) {
    size_t growth = reserve(entry, size);
    if (size > entry->value_size)
        memset((char *)entry->value + entry->value_size, 0, size - entry->value_size);
    entry->value_size = (uint32_t)size;
    return growth;
}

size_t map_entry_append_value(MapEntry *entry, Str more) {
    size_t growth = reserve(entry, entry->value_size + more.len);
    if (more.len)
        memcpy((char *)entry->value + entry->value_size, more.data, more.len);
    entry->value_size += (uint32_t)more.len;
    return growth;
}

size_t map_entry_set_value(MapEntry *entry, Str value) {
    entry->value_size = 0;
    return map_entry_append_value(entry, value);
}
