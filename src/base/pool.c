#include "base/pool.h"

#include <stdbool.h>
#include <string.h>

enum { MIN_SHARED_BYTES = 1024, MAX_SHARED_BYTES = 32 << 20 };

struct PoolBlock {
    PoolBlock *next;
    PoolBlock **link; // What points to it.
};

static bool has_own_block(size_t size) {
    return SANITIZES_ADDRESSES || size >= POOL_SIZE_CLASSES * POOL_ALIGNMENT;
}

static void *link_block(Pool *pool, PoolBlock *block) {
    *block = (PoolBlock){pool->blocks, &pool->blocks};
    if (block->next)
        block->next->link = &block->next;
    pool->blocks = block;
    return block + 1;
}

static PoolBlock *unlink_block(void *taken) {
    PoolBlock *block = (PoolBlock *)taken - 1;
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    return block;
}

static void add_shared_block(Pool *pool) {
    size_t size = MIN(MAX(pool->shared_bytes, (size_t)MIN_SHARED_BYTES), (size_t)MAX_SHARED_BYTES);
    PoolBlock *block = memory_resize(NULL, sizeof *block + size);
    memory_prefer_huge_pages(block, size);
    pool->unused = link_block(pool, block);
    pool->unused_bytes = size;
    pool->shared_bytes += size;
}

void *pool_take(Pool *pool, size_t size) {
    if (has_own_block(size))
        return link_block(pool, memory_resize(NULL, sizeof(PoolBlock) + size));
    void **list = &pool->given_back[size / POOL_ALIGNMENT];
    void *taken = *list;
    if (taken) {
        *list = *(void **)taken;
        __builtin_prefetch(*list, 1);
        return taken;
    }
    if (size > pool->unused_bytes)
        add_shared_block(pool);
    taken = pool->unused;
    pool->unused += size;
    pool->unused_bytes -= size;
    return taken;
}

void *pool_grow(Pool *pool, void *taken, size_t old_size, size_t size) {
    if (has_own_block(old_size))
        return link_block(pool, memory_resize(unlink_block(taken), sizeof(PoolBlock) + size));
    void *grown = memcpy(pool_take(pool, size), taken, old_size);
    pool_give_back(pool, taken, old_size);
    return grown;
}

void pool_give_back(Pool *pool, void *taken, size_t size) {
    if (has_own_block(size)) {
        free(unlink_block(taken));
        return;
    }
    void **list = &pool->given_back[size / POOL_ALIGNMENT];
    *(void **)taken = *list;
    *list = taken;
}

void pool_clear(Pool *pool) {
    while (pool->blocks) {
        PoolBlock *next = pool->blocks->next;
        free(pool->blocks);
        pool->blocks = next;
    }
    *pool = (Pool){0};
}
