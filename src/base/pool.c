#include "base/pool.h"

#include <stdint.h>

#include "base/buffer.h"

enum {
    LARGE_BYTES = POOL_SIZE_CLASSES * POOL_ALIGNMENT,
    MIN_SHARED_BYTES = 1024,
    MAX_SHARED_BYTES = 32 << 20,
};

struct PoolBlock {
    PoolBlock *next;
    PoolBlock **link; // What points to it.
};

struct PoolGap {
    PoolGap *next;
    size_t size;
};

typedef struct {
    char *start;
    size_t size;
} Piece;

static bool has_own_block(const Pool *pool, size_t size) {
    return (SANITIZES_ADDRESSES && !pool->ignores_sanitizer) || size >= LARGE_BYTES;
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

static void keep_piece(Pool *pool, Piece piece) {
    if (piece.size >= LARGE_BYTES) {
        PoolGap *gap = (PoolGap *)piece.start;
        *gap = (PoolGap){pool->gaps, piece.size};
        pool->gaps = gap;
    } else if (piece.size > 0) {
        void **list = &pool->given_back[piece.size / POOL_ALIGNMENT];
        *(void **)piece.start = *list;
        *list = piece.start;
    }
}

static int compare_pieces(const void *a, const void *b) {
    uintptr_t left = (uintptr_t)((const Piece *)a)->start;
    uintptr_t right = (uintptr_t)((const Piece *)b)->start;
    return (left > right) - (left < right);
}

// Otherwise things that grow larger over time could never use what smaller ones have left.
static void merge_neighbours(Pool *pool) {
    CLEANUP(buffer_free) Buffer listed = {0};
    for (size_t size = POOL_ALIGNMENT; size < LARGE_BYTES; size += POOL_ALIGNMENT)
        for (void **list = &pool->given_back[size / POOL_ALIGNMENT]; *list;
             *list = **(void ***)list)
            buffer_append(&listed, &(Piece){*list, size}, sizeof(Piece));
    Piece *pieces = (Piece *)listed.data;
    size_t count = listed.len / sizeof(Piece);
    if (count > 0)
        qsort(pieces, count, sizeof(Piece), compare_pieces);
    for (size_t i = 0; i < count;) {
        Piece merged = pieces[i++];
        while (i < count && pieces[i].start == merged.start + merged.size)
            merged.size += pieces[i++].size;
        keep_piece(pool, merged);
    }
    pool->unmerged_bytes = 0;
}

static void find_unused(Pool *pool) {
    keep_piece(pool, (Piece){pool->unused, pool->unused_bytes});
    if (!pool->gaps && pool->unmerged_bytes > pool->shared_bytes / 4)
        merge_neighbours(pool);
    if (!pool->gaps) {
        add_shared_block(pool);
        return;
    }
    pool->unused = (char *)pool->gaps;
    pool->unused_bytes = pool->gaps->size;
    pool->gaps = pool->gaps->next;
}

void *pool_take(Pool *pool, size_t size) {
    if (has_own_block(pool, size))
        return link_block(pool, memory_resize(NULL, sizeof(PoolBlock) + size));
    void **list = &pool->given_back[size / POOL_ALIGNMENT];
    void *taken = *list;
    if (taken) {
        *list = *(void **)taken;
        __builtin_prefetch(*list, 1);
        pool->unmerged_bytes -= MIN(size, pool->unmerged_bytes);
        return taken;
    }
    if (size > pool->unused_bytes)
        find_unused(pool);
    taken = pool->unused;
    pool->unused += size;
    pool->unused_bytes -= size;
    return taken;
}

void *pool_grow(Pool *pool, void *taken, size_t old_size, size_t size) {
    if (has_own_block(pool, old_size))
        return link_block(pool, memory_resize(unlink_block(taken), sizeof(PoolBlock) + size));
    void *grown = memcpy(pool_take(pool, size), taken, old_size);
    pool_give_back(pool, taken, old_size);
    return grown;
}

void pool_give_back(Pool *pool, void *taken, size_t size) {
    if (has_own_block(pool, size)) {
        free(unlink_block(taken));
        return;
    }
    keep_piece(pool, (Piece){taken, size});
    pool->unmerged_bytes += size;
}

void pool_clear(Pool *pool) {
    while (pool->blocks) {
        PoolBlock *next = pool->blocks->next;
        free(pool->blocks);
        pool->blocks = next;
    }
    *pool = (Pool){0};
}
