#include "operators/lookup_cache.h"

#include "base/hash_map.h"

// Starts each entry's value; its rows follow.
typedef struct {
    MapEntry *older;
    MapEntry *newer;
    int64_t written_ms;
    int64_t used_ms;
    size_t row_count;
} Recency;

struct LookupCache {
    const LookupCacheConfig *config;
    HashMap *entries;
    MapEntry *oldest;
    MapEntry *newest;
    size_t weight;
};

// An ALL cache needs only the count, so its values start at that member.
static size_t header_size(const LookupCache *cache) {
    return cache->config->kind == LOOKUP_CACHE_ALL ? sizeof(size_t) : sizeof(Recency);
}

static size_t *row_count_of(const LookupCache *cache, const MapEntry *entry) {
    return (size_t *)((char *)entry->value + header_size(cache) - sizeof(size_t));
}

static Recency *recency_of(const MapEntry *entry) {
    return entry->value;
}

// A remembered miss takes room too.
static size_t weight_of(const MapEntry *entry) {
    return MAX(recency_of(entry)->row_count, 1);
}

LookupCache *lookup_cache_new(const LookupCacheConfig *config) {
    LookupCache *cache = memory_alloc(sizeof *cache);
    cache->config = config;
    cache->entries = hash_map_new();
    return cache;
}

void lookup_cache_free(LookupCache **cache) {
    if (!*cache)
        return;
    hash_map_free(&(*cache)->entries);
    free(*cache);
    *cache = NULL;
}

static void unlink_entry(LookupCache *cache, const MapEntry *entry) {
    const Recency *recency = recency_of(entry);
    *(recency->older ? &recency_of(recency->older)->newer : &cache->oldest) = recency->newer;
    *(recency->newer ? &recency_of(recency->newer)->older : &cache->newest) = recency->older;
}

static void link_as_newest(LookupCache *cache, MapEntry *entry, int64_t now_ms) {
    Recency *recency = recency_of(entry);
    recency->older = cache->newest;
    recency->newer = NULL;
    recency->used_ms = now_ms;
    *(cache->newest ? &recency_of(cache->newest)->newer : &cache->oldest) = entry;
    cache->newest = entry;
}

static void evict(LookupCache *cache, MapEntry *entry) {
    unlink_entry(cache, entry);
    cache->weight -= weight_of(entry);
    hash_map_remove(cache->entries, entry);
}

static bool has_expired(const LookupCache *cache, const MapEntry *entry, int64_t now_ms) {
    int64_t after_write_ms = cache->config->expire_after_write_ms;
    int64_t after_access_ms = cache->config->expire_after_access_ms;
    return (after_write_ms > 0 && now_ms - recency_of(entry)->written_ms >= after_write_ms) ||
           (after_access_ms > 0 && now_ms - recency_of(entry)->used_ms >= after_access_ms);
}

bool lookup_cache_get(LookupCache *cache, Str key, uint64_t hash, int64_t now_ms, CachedRows *out) {
    *out = (CachedRows){0};
    MapEntry *entry = hash_map_find(cache->entries, key, hash);
    if (!entry)
        return cache->config->kind == LOOKUP_CACHE_ALL;
    if (cache->config->kind == LOOKUP_CACHE_LRU) {
        if (has_expired(cache, entry, now_ms)) {
            evict(cache, entry);
            return false;
        }
        unlink_entry(cache, entry);
        link_as_newest(cache, entry, now_ms);
    }
    out->count = *row_count_of(cache, entry);
    out->packed = str_slice(map_entry_value(entry), header_size(cache), entry->value_size);
    return true;
}

static MapEntry *add_rows(LookupCache *cache, Str key, uint64_t hash, CachedRows rows) {
    bool added;
    size_t header = header_size(cache);
    MapEntry *entry = hash_map_obtain(cache->entries, key, hash, header + rows.packed.len, &added);
    if (added)
        hash_map_resize_value(cache->entries, entry, header);
    hash_map_append_value(cache->entries, entry, rows.packed);
    *row_count_of(cache, entry) += rows.count;
    return entry;
}

void lookup_cache_put(LookupCache *cache, Str key, uint64_t hash, int64_t now_ms, CachedRows rows) {
    if (cache->config->kind == LOOKUP_CACHE_ALL) {
        add_rows(cache, key, hash, rows);
        return;
    }
    MapEntry *stale = hash_map_find(cache->entries, key, hash);
    if (stale)
        evict(cache, stale);
    if (rows.count == 0 && !cache->config->keeps_misses)
        return;
    MapEntry *entry = add_rows(cache, key, hash, rows);
    recency_of(entry)->written_ms = now_ms;
    link_as_newest(cache, entry, now_ms);
    cache->weight += weight_of(entry);

    size_t max_rows = cache->config->max_rows > 0 ? (size_t)cache->config->max_rows : SIZE_MAX;
    while (cache->oldest && (cache->weight > max_rows || has_expired(cache, cache->oldest, now_ms)))
        evict(cache, cache->oldest);
}
