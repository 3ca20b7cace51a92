// pool.h: memory for very many small things that come and go, such as the entries of a table. They
// lie side by side with no header, and are all freed at once at no cost for each. What is given
// back is kept for the next thing of its size, until there is so much that neighbours are merged.
// A pool belongs to one thread; all zero is empty.
#pragma once

#include <stdbool.h>

#include "base/memory.h"

enum { POOL_ALIGNMENT = 8, POOL_SIZE_CLASSES = 64 };

typedef struct PoolBlock PoolBlock;
typedef struct PoolGap PoolGap;

typedef struct {
    PoolBlock *blocks;
    char *unused;
    size_t unused_bytes;
    size_t shared_bytes; // Of the blocks that small things share.
    void *given_back[POOL_SIZE_CLASSES];
    size_t unmerged_bytes; // Roughly, of those in `given_back` that have come since the last merge.
    PoolGap *gaps;         // Merged, and large enough for anything.
    bool ignores_sanitizer; // For its own tests.
} Pool;

// Sizes are multiples of the alignment, and not 0. The memory is not zeroed.
NEVER_NULL void *pool_take(Pool *pool, size_t size);
NEVER_NULL void *pool_grow(Pool *pool, void *taken, size_t old_size, size_t size);
void pool_give_back(Pool *pool, void *taken, size_t size);
void pool_clear(Pool *pool);

static inline size_t pool_round(size_t size) {
    return (size + POOL_ALIGNMENT - 1) / POOL_ALIGNMENT * POOL_ALIGNMENT;
}
