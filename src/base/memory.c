#include "base/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

static void *checked(void *memory, size_t size) {
    if (!memory) {
        fprintf(stderr, "millrace: out of memory while allocating %zu bytes\n", size);
        abort();
    }
    return memory;
}

void *memory_alloc(size_t size) {
    return checked(calloc(1, MAX(size, 1)), size);
}

void *memory_resize(void *old, size_t size) {
    return checked(realloc(old, MAX(size, 1)), size);
}

void memory_prefer_huge_pages(void *memory, size_t size) {
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE_BYTES;
    if (size >= skipped + HUGE_PAGE_BYTES)
        madvise((char *)memory + skipped, (size - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES,
                MADV_HUGEPAGE);
}
