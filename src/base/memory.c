#include "base/memory.h"

#include <stdio.h>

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
