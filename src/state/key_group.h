// key_group.h: keyed state is split into 128 groups by the top bits of a key's hash. Instances own
// runs of groups, so parallelism can change at a restart without hashing anything again.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { KEY_GROUP_BITS = 7, KEY_GROUP_COUNT = 1 << KEY_GROUP_BITS };

static inline size_t key_group_of(uint64_t hash) {
    return hash >> (64 - KEY_GROUP_BITS);
}

// The hash, moved into a given group.
static inline uint64_t key_group_force(uint64_t hash, size_t group) {
    return (hash & UINT64_MAX >> KEY_GROUP_BITS) | (uint64_t)group << (64 - KEY_GROUP_BITS);
}

static inline size_t key_group_owner(size_t group, size_t parallelism) {
    return group * parallelism / KEY_GROUP_COUNT;
}
