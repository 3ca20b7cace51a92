#include "state/change_block.h"

#include "base/byte_reader.h"
#include "state/key_group.h"

StateRecord state_record_of(const MapEntry *entry) {
    return (StateRecord){.key = map_entry_key(entry),
                         .key_group = key_group_of(entry->hash),
                         .stamp = entry->stamp,
                         .value = map_entry_value(entry)};
}

void change_block_add(Buffer *block, const StateRecord *record) {
    buffer_append_sized(block, record->key);
    buffer_append_varint(block, record->removed ? 0 : (uint64_t)record->stamp + 1);
    if (!record->removed)
        buffer_append_sized(block, record->value);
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
