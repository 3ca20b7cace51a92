// table_map.h: a HashMap whose keys are the names of tables.
#pragma once

#include "base/buffer.h"
#include "base/hash_map.h"

// Finds the table's entry, or adds one with `size` zero bytes. The value keeps its address.
static inline MapEntry *table_map_obtain(HashMap *map, Str namespace, Str name, size_t size) {
    CLEANUP(buffer_free) Buffer key = {0};
    buffer_append_sized(&key, namespace);
    buffer_append_str(&key, name);
    return hash_map_obtain(map, buffer_str(&key), hash_bytes(buffer_str(&key)), size, NULL);
}
