// The `hologres` connector: its options, over the lookup and sink of connectors/db.
#include "base/log.h"
#include "connectors/db/plan.h"
#include "connectors/db/url.h"
#include "connectors/hologres/server.h"
#include "connectors/hologres/writing.h"

typedef struct {
    Str name;
    int64_t version;
} TableOptions;

static const Option table_options[] = {
    {.key = "tablename",
     FIELD(TableOptions, name),
     .required = true,
     .doc = "table, in the schema public, or schema.table."},
    {.key = "property-version",
     FIELD(TableOptions, version),
     .fallback = "1",
     .max = 1,
     .doc = "0 selects the old defaults: INSERT_OR_IGNORE, and deletes ignored."},
    {.key = "type-mapping.timestamp-converting.legacy",
     .no_effect = true,
     .doc = "An instant and a wall-clock time always convert in the job's zone."},
    {0},
};

typedef struct {
    LookupCacheConfig cache;
    bool is_async;
    int64_t timeout_ms;
    int64_t attempts;
    int64_t max_probes;
    int64_t scan_timeout_s;
} LookupOptions;

static const Option lookup_options[] = {
    {.key = "cache",
     CHOICE_FIELD(LookupOptions, cache.kind, "None", "LRU", "ALL"),
     .fallback = "None",
     .doc = "LRU remembers recent keys, and ALL loads the whole table first."},
    {.key = "cacheSize",
     FIELD(LookupOptions, cache.max_rows),
     .fallback = "10000",
     .min = 1,
     .doc = "Capacity of the LRU cache."},
    {.key = "cacheTTLMs",
     FIELD(LookupOptions, cache.expire_after_write_ms),
     .doc = "Lifetime of an LRU entry, or the time between reloads of ALL. By default for ever."},
    {.key = "cacheEmpty",
     FIELD(LookupOptions, cache.keeps_misses),
     .fallback = "true",
     .doc = "Whether to remember that a key matched nothing."},
    {.key = "lookup.async",
     .old_key = "async",
     FIELD(LookupOptions, is_async),
     .fallback = "true",
     .doc = "Whether several queries may be in flight. Output keeps its order."},
    {.key = "jdbcReadTimeoutMs",
     FIELD(LookupOptions, timeout_ms),
     .max = INT32_MAX,
     .doc = "How long a query may take, in place of statement-timeout-seconds."},
    {.key = "jdbcReadRetryCount",
     FIELD(LookupOptions, attempts),
     .doc = "Attempts at a query, in place of retry-count."},
    {.key = "lookup.read.batch-size",
     .old_key = "jdbcReadBatchSize",
     FIELD(LookupOptions, max_probes),
     .min = 1,
     .doc = "The most keys in one query. By default it takes all those of a batch."},
    {.key = "lookup.read.batch-queue-size",
     .old_key = "jdbcReadBatchQueueSize",
     .no_effect = true,
     .doc = "A batch waits for each connection."},
    {.key = "source.scan.fetch-size",
     .old_key = "jdbcScanFetchSize",
     .no_effect = true,
     .doc = "A query's rows come in one answer."},
    {.key = "source.scan.timeout-seconds",
     .old_key = "jdbcScanTimeoutSeconds",
     FIELD(LookupOptions, scan_timeout_s),
     .max = INT32_MAX / 1000,
     .doc = "How long a query may take that is not by the whole primary key, in place of "
            "jdbcReadTimeoutMs."},
    {.key = "lookup.read.column-table.enabled",
     .no_effect = true,
     .doc = "Any table may be looked up."},
    {0},
};

typedef struct {
    bool inserts_partially;
} InsertOptions;

static const Option insert_options[] = {
    {.key = "sink.partial-insert.enabled",
     .old_key = "partial-insert.enabled",
     FIELD(InsertOptions, inserts_partially),
     .fallback = "false",
     .doc = "Whether to write only the columns that the INSERT lists, and leave the others as they "
            "are. Needs INSERT_OR_UPDATE."},
    {.key = "table_property.*", .no_effect = true, .doc = "This sink creates no table."},
    {0},
};

static const Option *const all_options[] = {
    hologres_server_options, table_options,   lookup_options, hologres_writing_options,
    insert_options,          db_sink_options, NULL,
};

static bool declare(const TableUse *table, TableOptions *options, DbDeclaration *declared,
                    Error *err) {
    TRY(options_refuse_unknown(all_options, &table->options, "connector \"hologres\"", err));
    TRY(options_read(table->arena, table_options, &table->options, options, err));
    TRY(db_declare(table, options->name, declared, err));
    declared->namespace = STR("public");
    db_split_postgres_name(table->arena, declared);
    return true;
}

static bool plan_lookup(const TableUse *table, LookupPlan *out, Error *err) {
    DbDeclaration declared;
    LookupOptions options = {0};
    HologresAccess access;
    TRY(declare(table, &(TableOptions){0}, &declared, err));
    TRY(options_read(table->arena, lookup_options, &table->options, &options, err));
    TRY(hologres_access_read(table, options.timeout_ms, &access, err));
    if (access.tunes_sink)
        log_notice("the options for idle connections and cached definitions have no effect on "
                   "lookup table \"%.*s\"",
                   STR_ARG(table->name));
    declared.server = access.server;
    HologresAccess scanning = {0};
    if (options.scan_timeout_s)
        TRY(hologres_access_read(table, options.scan_timeout_s * 1000, &scanning, err));
    *out = db_plan_lookup(table, &(DbLookupConfig){declared, .scan_server = scanning.server});
    out->max_probes = options.max_probes;
    out->first_retry_ms = access.retries.first_delay_ms;
    out->retry_step_ms = access.retries.delay_step_ms;
    out->cache = options.cache;
    if (out->cache.kind != LOOKUP_CACHE_LRU)
        out->cache.max_rows = 0;
    out->readers = options.is_async ? (size_t)access.pool_size : 1;
    out->max_retries = options.attempts ? options.attempts - 1 : access.retries.max_retries;
    return true;
}

static bool plan_sink(const TableUse *table, SinkPlan *out, Error *err) {
    DbDeclaration declared;
    TableOptions general = {0};
    InsertOptions options = {0};
    DbSinkConfig *config;
    TRY(declare(table, &general, &declared, err));
    TRY(options_read(table->arena, insert_options, &table->options, &options, err));
    TRY(hologres_writing_read(table, declared, general.version == 0, &config, err));
    *out = db_plan_sink(table, config);
    if (!options.inserts_partially)
        return true;
    out->inserted_columns = &config->written;
    return (config->merge != DB_MERGE_NOTHING && !config->resets_undeclared) ||
           FAIL(err, "option \"sink.partial-insert.enabled\" needs the conflict action "
                     "INSERT_OR_UPDATE");
}

const Connector hologres_connector = {
    .name = "hologres",
    .doc = "A table in Hologres, or in PostgreSQL: looked up or written.",
    .options = all_options,
    .plan_sink = plan_sink,
    .plan_lookup = plan_lookup,
};
