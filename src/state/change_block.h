// change_block.h: the stored form of changes to one key group of a state table. A block is a run
// of records, which are applied in order:
//   sized key, varint 0                               the key was removed
//   sized key, varint (stamp + 1), sized value        it has this value
#pragma once

#include "base/buffer.h"
#include "base/hash_map.h"

enum { CHANGE_BLOCK_BYTES = 1 << 20 }; // Writers start another block past this size.

typedef struct {
    Str key;
    size_t key_group;
    bool removed;
    int64_t stamp;
    Str value;
} StateRecord;

StateRecord state_record_of(const MapEntry *entry);

void change_block_add(Buffer *block, const StateRecord *record);
MUST_USE bool change_block_apply(Str block, size_t key_group, HashMap *map, Error *err);
