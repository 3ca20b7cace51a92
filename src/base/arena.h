// arena.h: memory for things that die together. A statement's syntax tree, a job's plan, a batch
// and a block read from a file each live in an arena, so no error path frees them piece by piece.
// One thread at a time allocates from an arena; any thread may retain or free it.
#pragma once

#include "base/memory.h"

typedef struct Arena Arena;

NEVER_NULL Arena *arena_new(void);            // The caller holds the only reference.
NEVER_NULL Arena *arena_retain(Arena *arena); // One more reference.
void arena_free(Arena **arena); // Drops a reference. Accepts and leaves NULL, like every _free.

NEVER_NULL void *arena_alloc(Arena *arena, size_t size); // Zeroed, and aligned for any type.
NEVER_NULL char *arena_bytes(Arena *arena, size_t size); // Neither zeroed nor aligned.
NEVER_NULL void *arena_copy(Arena *arena, const void *data, size_t size);

// Keeps `other` alive for as long as `arena`, which may then point into it.
void arena_keep(Arena *arena, Arena *other);
// Calls release(object) when the arena dies, the latest registered first.
void arena_defer(Arena *arena, void (*release)(void *), void *object);
// The bytes that the arena holds, with those that the arenas it keeps held when it took them.
size_t arena_size(const Arena *arena);

#define ARENA_NEW(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (count)))

// A growing array in an arena; all zero is empty. Growing moves the items.
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses.
#define ARRAY(Type)      \
    struct {             \
        Type *items;     \
        size_t count;    \
        size_t capacity; \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define ARRAY_PUSH(arena, array, ...)                                                           \
    do {                                                                                        \
        __typeof__(*(array)->items) pushed_ = (__VA_ARGS__);                                    \
        (array)->items = arena_make_room(arena, (array)->items, sizeof pushed_, (array)->count, \
                                         &(array)->capacity);                                   \
        (array)->items[(array)->count++] = pushed_;                                             \
    } while (0)

NEVER_NULL void *arena_make_room(Arena *arena, void *items, size_t item_size, size_t count,
                                 size_t *capacity);
