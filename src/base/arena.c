#include "base/arena.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#if SANITIZES_ADDRESSES
enum { FIRST_BLOCK_BYTES = 1, MAX_BLOCK_BYTES = 1 };
#else
enum { FIRST_BLOCK_BYTES = 1024, MAX_BLOCK_BYTES = 64 * 1024 };
#endif

typedef struct Block {
    struct Block *next;
    alignas(max_align_t) char bytes[];
} Block;

typedef struct Deferred {
    struct Deferred *next;
    void (*release)(void *);
    void *object;
} Deferred;

struct Arena {
    atomic_size_t references;
    Block *blocks;
    char *free_start;
    size_t free_bytes;
    size_t block_bytes;
    size_t size;
    Deferred *deferred;
};

Arena *arena_new(void) {
    Arena *arena = memory_alloc(sizeof *arena);
    atomic_init(&arena->references, 1);
    arena->block_bytes = FIRST_BLOCK_BYTES;
    return arena;
}

Arena *arena_retain(Arena *arena) {
    atomic_fetch_add_explicit(&arena->references, 1, memory_order_relaxed);
    return arena;
}

static void release_arena(void *object) {
    Arena *arena = object;
    if (atomic_fetch_sub_explicit(&arena->references, 1, memory_order_acq_rel) > 1)
        return;
    for (Deferred *deferred = arena->deferred; deferred; deferred = deferred->next)
        deferred->release(deferred->object);
    while (arena->blocks) {
        Block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    free(arena);
}

void arena_free(Arena **arena) {
    Arena *released = *arena; // The pointer itself may live in the arena.
    *arena = NULL;
    if (released)
        release_arena(released);
}

static char *add_block(Arena *arena, size_t size) {
    Block *block = memory_resize(NULL, sizeof(Block) + size);
    block->next = arena->blocks;
    arena->blocks = block;
    arena->size += size;
    return block->bytes;
}

static char *take(Arena *arena, size_t size, size_t alignment) {
    size_t padding = -(uintptr_t)arena->free_start & (alignment - 1);
    if (size + padding >= arena->free_bytes) {
        if (size >= arena->block_bytes / 2)
            return add_block(arena, size);
        arena->free_start = add_block(arena, arena->block_bytes);
        arena->free_bytes = arena->block_bytes;
        arena->block_bytes = MIN(arena->block_bytes * 2, (size_t)MAX_BLOCK_BYTES);
        padding = 0;
    }
    char *taken = arena->free_start + padding;
    arena->free_start = taken + size;
    arena->free_bytes -= padding + size;
    return taken;
}

void *arena_alloc(Arena *arena, size_t size) {
    return memset(take(arena, size, alignof(max_align_t)), 0, size);
}

char *arena_bytes(Arena *arena, size_t size) {
    return take(arena, size, 1);
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    char *copy = take(arena, size, alignof(max_align_t));
    return size ? memcpy(copy, data, size) : copy;
}

void arena_defer(Arena *arena, void (*release)(void *), void *object) {
    Deferred *deferred = ARENA_NEW(arena, Deferred);
    *deferred = (Deferred){arena->deferred, release, object};
    arena->deferred = deferred;
}

void arena_keep(Arena *arena, Arena *other) {
    arena_defer(arena, release_arena, arena_retain(other));
    arena->size += other->size;
}

size_t arena_size(const Arena *arena) {
    return arena->size;
}

void *arena_make_room(Arena *arena, void *items, size_t item_size, size_t count, size_t *capacity) {
    if (count < *capacity)
        return items;
    *capacity = MAX(count * 2, 4);
    char *grown = take(arena, *capacity * item_size, alignof(max_align_t));
    return count ? memcpy(grown, items, count * item_size) : grown;
}
