// spool.h: a sequence of records that moves to a temporary file when it outgrows its share of
// memory. All zero is an empty spool.
#pragma once

#include <stdio.h>

#include "base/buffer.h"

typedef struct {
    FILE *file; // The first records, if there are many.
    size_t file_size;
    Buffer tail; // The rest, each after its size in eight bytes.
    Buffer record;
} Spool;

void spool_free(Spool *spool);

static inline size_t spool_size(const Spool *spool) {
    return spool->file_size + spool->tail.len;
}

MUST_USE bool spool_append(Spool *spool, Str head, Str body, Error *err); // As one record.
void spool_truncate(Spool *spool, size_t size);                           // To an earlier size.
// Reads the record at *offset, which is below the size, and steps past it. It is borrowed until
// the next call.
MUST_USE bool spool_read(Spool *spool, size_t *offset, Str *record, Error *err);
