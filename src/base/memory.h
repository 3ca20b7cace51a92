// memory.h: heap allocation that cannot fail. Running out of memory aborts, and recovery starts
// from the last checkpoint, so check a size that comes from outside before allocating it.
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#undef MIN
#undef MAX
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// Then every allocation gets a block of its own, so that the sanitizer sees an overrun.
#ifdef __SANITIZE_ADDRESS__
#define SANITIZES_ADDRESSES 1
#elif defined(__has_feature)
#define SANITIZES_ADDRESSES __has_feature(address_sanitizer)
#else
#define SANITIZES_ADDRESSES 0
#endif

#define NEVER_NULL __attribute__((returns_nonnull))

// The results are released with free().
NEVER_NULL void *memory_alloc(size_t size);             // Zeroed.
NEVER_NULL void *memory_resize(void *old, size_t size); // Bytes that it adds are not zeroed.

// For a large block that is read at random, in which nearly every access would miss the TLB.
void memory_prefer_huge_pages(void *memory, size_t size);
