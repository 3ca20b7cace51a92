#include "state/change_block.h"

#include "base/byte_reader.h"
#include "state/key_group.h"

void change_block_put(Buffer *block, const MapEntry *entry) {
    buffer_append_sized(block, map_entry_key(entry));
    buffer_append_varint(block, (uint64_t)entry->stamp + 1);
    buffer_append_sized(block, map_entry_value(entry));
}

void change_block_remove(Buffer *block, Str key) {
    buffer_append_sized(block, key);
    buffer_append_varint(block, 0);
}

bool change_block_apply(Str block, size_t key_group, HashMap *map, Error *err) {
    ByteReader reader = {.input = block};
    while (byte_reader_left(&reader) > 0) {
        Str key;
        uint64_t stamp;
        TRY(byte_reader_sized(&reader, &key, err));
        TRY(byte_reader_varint(&reader, &stamp, err));
        uint64_t hash = key_group_force(hash_bytes(key), key_group);
        if (stamp == 0) {
            MapEntry *removed = hash_map_find(map, key, hash);
            if (removed)
                hash_map_remove(map, removed);
            continue;
        }
        Str value;
        TRY(byte_reader_sized(&reader, &value, err));
        MapEntry *entry = hash_map_obtain(map, key, hash, value.len, NULL);
        hash_map_set_value(map, entry, value);
        entry->stamp = (int64_t)(stamp - 1);
    }
    return true;
}
