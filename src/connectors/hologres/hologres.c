// The `hologres` connector: its options, over the lookup and sink of connectors/db.
#include "connectors/db/drivers/postgres.h"
#include "connectors/db/plan.h"
#include "connectors/db/url.h"
#include "connectors/hologres/server.h"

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
     .no_effect = true,
     .doc = "A query takes all the keys of a batch."},
    {.key = "lookup.read.batch-queue-size",
     .old_key = "jdbcReadBatchQueueSize",
     .no_effect = true,
     .doc = "The same."},
    {.key = "source.scan.fetch-size",
     .old_key = "jdbcScanFetchSize",
     .no_effect = true,
     .doc = "A join on other columns than the key is a query like any other."},
    {.key = "source.scan.timeout-seconds",
     .old_key = "jdbcScanTimeoutSeconds",
     .no_effect = true,
     .doc = "The same."},
    {.key = "lookup.read.column-table.enabled",
     .no_effect = true,
     .doc = "Any table may be looked up."},
    {0},
};

typedef enum { MUTATE_UPDATE, MUTATE_IGNORE, MUTATE_REPLACE, MUTATE_TYPES } MutateType;

typedef enum {
    DELETE_STANDARD,
    DELETE_IGNORE,
    DELETE_ROW_ON_PK,
    DELETE_TO_NULL,
} DeleteStrategy;

typedef struct {
    DbSinkConfig config;
    unsigned mutate_type; // Modulo MUTATE_TYPES, since each has two spellings.
    DeleteStrategy delete_strategy;
    bool ignores_delete;
    bool ignores_null;
    bool deduplicates;
    bool is_aggressive;
    bool inserts_partially;
    Str checked_column;
    unsigned check;
    Str checked_null;
} SinkOptions;

static const Option sink_options[] = {
    {.key = "sink.on-conflict-action",
     .old_key = "mutatetype",
     CHOICE_FIELD(SinkOptions, mutate_type, "INSERT_OR_UPDATE", "INSERT_OR_IGNORE",
                  "INSERT_OR_REPLACE", "insertOrUpdate", "insertOrIgnore", "insertOrReplace"),
     .doc = "For a stored key: overwrite the declared columns, which is the default; keep the "
            "stored row; or also reset the other columns."},
    {.key = "sink.delete-strategy",
     CHOICE_FIELD(SinkOptions, delete_strategy, "CHANGELOG_STANDARD", "IGNORE_DELETE",
                  "DELETE_ROW_ON_PK", "NON_PK_FIELD_TO_NULL"),
     .doc = "An update is one upsert, which is the default; -U and -D are discarded; or both "
            "delete. NON_PK_FIELD_TO_NULL is not supported."},
    {.key = "sink.ignore-delete",
     .old_key = "ignoredelete",
     FIELD(SinkOptions, ignores_delete),
     .doc = "true is IGNORE_DELETE, unless sink.delete-strategy is set."},
    {.key = "sink.ignore-null-when-update.enabled",
     .old_key = "ignoreNullWhenUpdate",
     FIELD(SinkOptions, ignores_null),
     .fallback = "false",
     .doc = "Whether, under INSERT_OR_UPDATE, a NULL leaves the stored value as it is."},
    {.key = "sink.default-for-not-null-column.enabled",
     .old_key = "jdbcEnableDefaultForNotNullColumn",
     FIELD(SinkOptions, config.null_takes_zero),
     .fallback = "true",
     .doc = "Whether a NULL for a NOT NULL column with no default becomes '', 0 or the epoch."},
    {.key = "sink.remove-u0000-in-text.enabled",
     .old_key = "remove-u0000-in-text.enabled",
     FIELD(SinkOptions, config.strips_nul),
     .fallback = "false",
     .doc = "Whether to strip U+0000, which the server refuses, from text."},
    {.key = "sink.deduplication.enabled",
     .old_key = "deduplication.enabled",
     FIELD(SinkOptions, deduplicates),
     .fallback = "true",
     .doc = "Whether a write may merge the changes to one key."},
    {.key = "sink.insert.batch-size",
     .old_key = "jdbcWriteBatchSize",
     FIELD(SinkOptions, config.max_rows),
     .min = 1,
     .doc = "This many changes, by default 256, start a write. If set, no write takes more."},
    {.key = "sink.insert.batch-byte-size",
     .old_key = "jdbcWriteBatchByteSize",
     FIELD(SinkOptions, config.max_bytes),
     .fallback = "2097152",
     .min = 1,
     .doc = "This many bytes start a write. The default is also the most."},
    {.key = "sink.insert.flush-interval-ms",
     .old_key = "jdbcWriteFlushInterval",
     FIELD(SinkOptions, config.flush_interval_ms),
     .fallback = "10000",
     .doc = "The longest that a change waits; 0 is no limit."},
    {.key = "sink.aggressive.enabled",
     .old_key = "aggressive.enabled",
     FIELD(SinkOptions, is_aggressive),
     .fallback = "false",
     .doc = "Whether to write whenever the connection is idle."},
    {.key = "sink.insert.conflict-update-set",
     FIELD(SinkOptions, config.update_list),
     .doc = "SQL to follow DO UPDATE SET. The stored row is `old`, and the new one `excluded`."},
    {.key = "sink.insert.conflict-where",
     FIELD(SinkOptions, config.update_condition),
     .doc = "An SQL condition for that update, with the same two names."},
    {.key = "sink.check-and-put.column",
     .old_key = "check-and-put.column",
     FIELD(SinkOptions, checked_column),
     .doc = "Overwrites a row only if this column's new value passes the operator."},
    {.key = "sink.check-and-put.operator",
     .old_key = "check-and-put.operator",
     CHOICE_FIELD(SinkOptions, check, "GREATER", "GREATER_OR_EQUAL", "EQUAL", "NOT_EQUAL", "LESS",
                  "LESS_OR_EQUAL", "IS_NULL", "IS_NOT_NULL"),
     .fallback = "GREATER",
     .doc = "Compares the new value with the stored one. The last two test only the stored one."},
    {.key = "sink.check-and-put.null-as",
     .old_key = "check-and-put.null-as",
     FIELD(SinkOptions, checked_null),
     .doc = "What a stored NULL counts as in that comparison."},
    {.key = "sink.create-missing-partition",
     .old_key = "createparttable",
     FIELD(SinkOptions, config.creates_partitions),
     .fallback = "false",
     .doc = "Whether to create a list partition when a row needs it."},
    {.key = "sink.partial-insert.enabled",
     .old_key = "partial-insert.enabled",
     FIELD(SinkOptions, inserts_partially),
     .fallback = "false",
     .doc = "Only false is supported. Declare only the columns to write."},
    {.key = "sink.insert.batch-total-byte-size",
     .no_effect = true,
     .doc = "Each table has its own limit."},
    {.key = "sink.insert.legacy-put-handler",
     .no_effect = true,
     .doc = "Rows travel as arrays, or by COPY while they are new."},
    {.key = "sink.write-mode", .no_effect = true, .doc = "The same."},
    {.key = "bulkload", .no_effect = true, .doc = "The same."},
    {.key = "field_delimiter", .no_effect = true, .doc = "The same."},
    {.key = "partitionrouter", .no_effect = true, .doc = "Rows always go to their partition."},
    {.key = "table_property.*", .no_effect = true, .doc = "This sink creates no table."},
    {0},
};

enum { DEFAULT_BATCH_ROWS = 256 };

static const Option *const all_options[] = {
    hologres_server_options, table_options, lookup_options, sink_options, db_sink_options, NULL,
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
    declared.server = access.server;
    *out = db_plan_lookup(table, &declared);
    out->cache = options.cache;
    if (out->cache.kind != LOOKUP_CACHE_LRU)
        out->cache.max_rows = 0;
    out->readers = options.is_async ? (size_t)access.pool_size : 1;
    out->max_retries = options.attempts ? options.attempts - 1 : access.retries.max_retries;
    return true;
}

static bool add_check(const TableUse *table, SinkOptions *options, Error *err) {
    static const char *const operators[] = {">", ">=", "=",       "<>",
                                            "<", "<=", "IS NULL", "IS NOT NULL"};
    if (!options->checked_column.len)
        return true;
    if (!schema_find(&table->schema, options->checked_column, &(size_t){0}))
        return FAIL(err, "option \"sink.check-and-put.column\" names no declared column");
    CLEANUP(buffer_free) Buffer name = {0};
    CLEANUP(buffer_free) Buffer sql = {0};
    buffer_append_quoted(&name, options->checked_column, '"');
    const char *column = buffer_c_string(&name);
    const char *test = operators[options->check];
    if (options->config.update_condition.len)
        buffer_printf(&sql, "(%s) AND ", options->config.update_condition.data);
    if (str_starts_with(str_from(test), STR("IS"))) {
        buffer_printf(&sql, "old.%s %s", column, test);
    } else if (options->checked_null.data) {
        buffer_printf(&sql, "excluded.%s %s COALESCE(old.%s, ", column, test, column);
        postgres_quote_text(&sql, options->checked_null);
        buffer_append_char(&sql, ')');
    } else {
        buffer_printf(&sql, "excluded.%s %s old.%s", column, test, column);
    }
    options->config.update_condition = str_copy(table->arena, buffer_str(&sql));
    return true;
}

static bool refuse_unsupported(const SinkOptions *options, Error *err) {
    if (options->delete_strategy == DELETE_TO_NULL)
        return FAIL(err, "the delete strategy NON_PK_FIELD_TO_NULL is not supported");
    if (options->inserts_partially)
        return FAIL(err, "option \"sink.partial-insert.enabled\" is not supported: declare only "
                         "the columns to write");
    return true;
}

static void choose_behaviour(const TableUse *table, SinkOptions *options) {
    DbSinkConfig *config = &options->config;
    if (options->ignores_delete && !db_option_is_set(table, "sink.delete-strategy"))
        options->delete_strategy = DELETE_IGNORE;
    config->ignores_deletes = config->ignores_old_rows = options->delete_strategy == DELETE_IGNORE;
    config->deletes_old_rows = options->delete_strategy == DELETE_ROW_ON_PK;

    MutateType type = options->mutate_type % MUTATE_TYPES;
    if (type == MUTATE_IGNORE)
        config->merge = DB_MERGE_NOTHING;
    else if (type == MUTATE_UPDATE && options->ignores_null && table->primary_key.count)
        config->merge = DB_MERGE_NON_NULL;
    config->resets_undeclared = type == MUTATE_REPLACE;
    config->null_takes_default = true;
    config->writes_to_partitions = true;
    // Where the outcome depends on the stored row, the last change cannot stand for the others.
    config->writes_every_change =
        !options->deduplicates || config->update_list.len || config->update_condition.len;
    config->flush_rows = config->max_rows ? config->max_rows : DEFAULT_BATCH_ROWS;
    if (options->is_aggressive)
        config->flush_rows = 1;
}

static bool plan_sink(const TableUse *table, SinkPlan *out, Error *err) {
    DbDeclaration declared;
    TableOptions general = {0};
    HologresAccess access;
    TRY(declare(table, &general, &declared, err) && hologres_access_read(table, 0, &access, err));
    declared.server = access.server;
    SinkOptions *options = ARENA_NEW(table->arena, SinkOptions);
    TRY(db_sink_config_init(table, &declared, &options->config, err));
    options->config.retries = access.retries;
    if (general.version == 0) {
        options->mutate_type = MUTATE_IGNORE;
        options->ignores_delete = true;
    }
    TRY(options_read(table->arena, sink_options, &table->options, options, err));
    TRY(refuse_unsupported(options, err) && add_check(table, options, err));
    choose_behaviour(table, options);
    *out = db_plan_sink(table, &options->config);
    return true;
}

const Connector hologres_connector = {
    .name = "hologres",
    .doc = "A table in Hologres, or in PostgreSQL: looked up or written.",
    .options = all_options,
    .plan_sink = plan_sink,
    .plan_lookup = plan_lookup,
};
