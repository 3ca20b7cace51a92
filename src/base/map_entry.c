// A value that has moved out leaves behind, in the room that it had, the size of that room.
#include "base/map_entry.h"

#include "base/error.h"

#define MAX_VALUE_BYTES ((size_t)UINT32_MAX / POOL_ALIGNMENT * POOL_ALIGNMENT)

static size_t value_offset(size_t key_size) {
    return pool_round(sizeof(MapEntry) + key_size);
}

static size_t *inline_room(const MapEntry *entry) {
    return (size_t *)((char *)entry + value_offset(entry->key_size));
}

static bool value_is_inline(const MapEntry *entry) {
    return entry->value == inline_room(entry);
}

MapEntry *map_entry_new(Pool *pool, size_t header_size, Str key, uint64_t hash, size_t value_size) {
    ASSERT(key.len <= UINT32_MAX && value_size <= MAX_VALUE_BYTES);
    size_t offset = value_offset(key.len);
    size_t capacity = pool_round(MAX(value_size, sizeof(size_t)));
    char *memory = pool_take(pool, header_size + offset + capacity);
    MapEntry *entry = (MapEntry *)(memory + header_size);
    *entry = (MapEntry){.hash = hash,
                        .value = (char *)entry + offset,
                        .value_size = (uint32_t)value_size,
                        .value_capacity = (uint32_t)capacity,
                        .key_size = (uint32_t)key.len};
    if (key.len)
        memcpy(entry->key, key.data, key.len);
    if (value_size)
        memset(entry->value, 0, value_size);
    return entry;
}

void map_entry_free(Pool *pool, MapEntry *entry, size_t header_size) {
    size_t room = entry->value_capacity;
    if (!value_is_inline(entry)) {
        pool_give_back(pool, entry->value, entry->value_capacity);
        room = *inline_room(entry);
    }
    size_t size = header_size + value_offset(entry->key_size) + room;
    pool_give_back(pool, (char *)entry - header_size, size);
}

size_t map_entry_size(const MapEntry *entry) {
    size_t left_behind = value_is_inline(entry) ? 0 : *inline_room(entry);
    return value_offset(entry->key_size) + left_behind + entry->value_capacity;
}

static size_t reserve(Pool *pool, MapEntry *entry, size_t size) {
    size_t old_capacity = entry->value_capacity;
    if (size <= old_capacity)
        return 0;
    ASSERT(size <= MAX_VALUE_BYTES);
    size_t capacity = pool_round(MAX(size, MIN(old_capacity * 3 / 2, MAX_VALUE_BYTES)));
    entry->value_capacity = (uint32_t)capacity;
    if (!value_is_inline(entry)) {
        entry->value = pool_grow(pool, entry->value, old_capacity, capacity);
        return capacity - old_capacity;
    }
    entry->value = memcpy(pool_take(pool, capacity), entry->value, entry->value_size);
    *inline_room(entry) = old_capacity;
    return capacity;
}

size_t map_entry_resize_value(Pool *pool, MapEntry *entry, size_t size) {
    size_t growth = reserve(pool, entry, size);
    if (size > entry->value_size)
        memset((char *)entry->value + entry->value_size, 0, size - entry->value_size);
    entry->value_size = (uint32_t)size;
    return growth;
}

size_t map_entry_append_value(Pool *pool, MapEntry *entry, Str more) {
    size_t growth = reserve(pool, entry, entry->value_size + more.len);
    if (more.len)
        memcpy((char *)entry->value + entry->value_size, more.data, more.len);
    entry->value_size += (uint32_t)more.len;
    return growth;
}

size_t map_entry_set_value(Pool *pool, MapEntry *entry, Str value) {
    entry->value_size = 0;
    return map_entry_append_value(pool, entry, value);
}
