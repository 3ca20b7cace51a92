// snapshot.h: what one task adds to a checkpoint, on its way to the store.
#pragma once

#include "base/str.h"

// Which keyed table, and which part of it.
typedef struct {
    uint64_t state_id;
    uint32_t table;
    uint32_t key_group;
} GroupId;

typedef struct {
    GroupId group;
    Str block;            // See change_block.h.
    size_t garbage_bytes; // Roughly, those of its removals and of the records that it outdates.
} GroupChanges;

// All that one instance of an operator keeps outside keyed tables.
typedef struct {
    uint64_t state_id;
    size_t instance;
    Str bytes;
} OperatorState;

typedef struct {
    Arena *arena;
    ARRAY(OperatorState) operators;
    ARRAY(GroupChanges) changes;
} Snapshot;
