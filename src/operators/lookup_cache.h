// lookup_cache.h: a lookup table's rows by key, packed. It holds either recent keys or, filled once
// and then only read, the whole table.
#pragma once

#include "runtime/connector.h"

typedef struct LookupCache LookupCache;

typedef struct {
    size_t count;
    Str packed; // The rows, one after another.
} CachedRows;

LookupCache *lookup_cache_new(const LookupCacheConfig *config);
void lookup_cache_free(LookupCache **cache);

// False if the table has to be asked. The rows are valid until the next call.
bool lookup_cache_get(LookupCache *cache, Str key, uint64_t hash, int64_t now_ms, CachedRows *out);
// LRU: replaces the key's rows, and evicts those used longest ago. ALL: adds to them.
void lookup_cache_put(LookupCache *cache, Str key, uint64_t hash, int64_t now_ms, CachedRows rows);
