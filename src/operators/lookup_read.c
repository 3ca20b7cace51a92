#include "operators/lookup_read.h"

#include "base/log.h"
#include "runtime/wait.h"

enum { RETRY_STEP_MS = 500 };

bool lookup_connect(LookupConnection *connection, Error *err) {
    if (!connection->is_open)
        TRY(connection->config->table.class->open(connection->reader, err));
    connection->is_open = true;
    return true;
}

// The first retry is immediate, since the commonest cause is a connection closed for being idle.
static bool should_retry(const LookupConnection *connection, int64_t retries, const Error *err) {
    if (!err->retryable || retries >= connection->config->table.max_retries ||
        !operator_pause(connection->join, retries * RETRY_STEP_MS))
        return false;
    log_warning("%.*s: %s; trying again", STR_ARG(connection->join->node->name), err->message);
    return true;
}

static bool fetch_with_retries(LookupConnection *connection, const Batch *probes,
                               LookupMatches *out, Error *err) {
    CLEANUP(wait_end) Wait wait = {0};
    wait_begin(&wait, connection->join, "its database to answer a lookup");
    for (int64_t retries = 0;; retries++) {
        if (lookup_connect(connection, err) &&
            connection->config->table.class->fetch(connection->reader, probes, out, err))
            return true;
        TRY(should_retry(connection, retries, err));
    }
}

static Selection still_missing(Arena *arena, Selection asked, const bool *matched) {
    uint32_t *rows = ARENA_ARRAY(arena, uint32_t, asked.count);
    size_t count = 0;
    for (size_t i = 0; i < asked.count; i++)
        if (!matched[selection_row(asked, i)])
            rows[count++] = (uint32_t)selection_row(asked, i);
    return (Selection){rows, count};
}

bool lookup_fetch(LookupConnection *connection, const Batch *probes, Arena *arena,
                  LookupAnswers *out, Error *err) {
    MissRetry retry = connection->config->miss_retry;
    bool *matched = ARENA_ARRAY(arena, bool, probes->rows);
    Selection asked = batch_all_rows(probes);
    for (int64_t attempt = 0; asked.count > 0 && attempt <= retry.attempts; attempt++) {
        if (attempt > 0 && !operator_pause(connection->join, retry.delay_ms))
            return FAIL(err, "the job was cancelled");
        CLEANUP(batch_free) Batch *some = attempt > 0 ? batch_select(probes, asked) : NULL;
        LookupMatches found;
        TRY(fetch_with_retries(connection, some ? some : probes, &found, err));
        CLEANUP(batch_free) Batch *rows = found.rows;
        arena_keep(arena, rows->arena);
        uint32_t *original = ARENA_ARRAY(arena, uint32_t, rows->rows);
        for (size_t row = 0; row < rows->rows; row++) {
            original[row] = (uint32_t)selection_row(asked, found.probes[row]);
            matched[original[row]] = true;
        }
        ARRAY_PUSH(arena, out, (LookupMatches){rows, original});
        asked = still_missing(arena, asked, matched);
    }
    return true;
}

bool lookup_start_cache(LookupConnection *connection, LookupCache **out, Error *err) {
    const LookupJoinConfig *config = connection->config;
    connection->is_open = false;
    TRY(lookup_connect(connection, err));
    *out = lookup_cache_new(&config->table.cache, connection->reader->foldings,
                            config->request.keys.count);
    return true;
}

typedef struct {
    LookupCache *cache;
    const LookupRequest *request;
} Loading;

static bool load_batch(void *context, const Batch *batch, Error *err) {
    const Loading *loading = context;
    return lookup_cache_apply(loading->cache, loading->request, batch, err);
}

bool lookup_load(LookupConnection *connection, LookupCache **out, Error *err) {
    const LookupJoinConfig *config = connection->config;
    Loading loading = {.request = &config->request};
    for (int64_t retries = 0;; retries++) {
        if (lookup_start_cache(connection, &loading.cache, err) &&
            config->table.class->scan(connection->reader, load_batch, &loading, err)) {
            *out = loading.cache;
            return true;
        }
        lookup_cache_free(&loading.cache);
        TRY(should_retry(connection, retries, err));
    }
}
