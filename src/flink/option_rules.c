// Written for Flink 2.2, Flink CDC 3.6 and the JDBC connector 4.1.
#include "flink/option_rules.h"

const OptionRule cdc_rules[] = {
    {"hostname"},
    {"port"},
    {"username"},
    {"password"},
    {"database-name"},
    {"table-name"},
    {"server-id"},
    {"server-time-zone"},
    {"jdbc.properties.*"},
    {"debezium.snapshot.mode", RULE_DROP},
    {"debezium.*"},
    {"connect.timeout"},
    {"connect.max-retries"},
    {"connection.pool.size"},
    {"heartbeat.interval"},
    {"chunk-key.even-distribution.factor.*"},
    {"chunk-meta.group.size"},
    {"scan.startup.*"},
    {"scan.snapshot.fetch.size"},
    {"scan.incremental.close-idle-reader.enabled"},
    {"scan.incremental.snapshot.enabled"},
    {"scan.incremental.snapshot.backfill.skip"},
    {"scan.incremental.snapshot.chunk.size"},
    {"scan.incremental.snapshot.chunk.key-column"},
    {"scan.incremental.snapshot.unbounded-chunk-first.enabled"},
    {"scan.newly-added-table.enabled"},
    {"scan.parse.online.schema.changes.enabled"},
    {"scan.read-changelog-as-append-only.enabled"},
    {"scan.watermark.*"},
    {"use.legacy.json.format"},
    {"scan.bounded.mode", RULE_ONLY, "unbounded"},
    {"scan.binlog.tolerate.gtid-holes", RULE_ONLY, "false"},
    {"scan.on-purged-binlog", RULE_ONLY, "fail"},
    {"binlog.session.network.timeout", RULE_NOTICE},
    {"lookup.*", RULE_DROP},
    {"sink.*", RULE_DROP},
    {"url", RULE_DROP},
    {0},
};

const OptionRule jdbc_rules[] = {
    {"sink.create-table", RULE_ONLY, "false"},
    {"sink.delivery-guarantee", RULE_ONLY, "at-least-once"},
    {"*"},
    {0},
};

const OptionRule mysql_to_jdbc_rules[] = {
    {"username"},
    {"password"},
    {"table-name"},
    {"lookup.max-retries"},
    {"sink.max-retries"},
    {"sink.parallelism"},
    {"sink.buffer-flush.interval"},
    {"sink.buffer-flush.max-rows"},
    {"connect.timeout", RULE_RENAME, "connection.max-retry-timeout"},
    {"sink.buffer-flush.batch-size", RULE_RENAME, "sink.buffer-flush.max-rows"},
    {"sink.create-table", RULE_ONLY, "false"},
    {"sink.delivery-guarantee", RULE_ONLY, "at-least-once"},
    {"sink.ignore-delete", RULE_ONLY, "false"},
    {"sink.ignore-null-when-update", RULE_ONLY, "false"},
    {"lookup.cache.refresh", RULE_ONLY, "reload"},
    {"lookup.max-join-rows", RULE_REFUSE},
    {"*", RULE_DROP},
    {0},
};

const OptionRule hologres_to_jdbc_rules[] = {
    {"username"},
    {"password"},
    {"sink.parallelism"},
    {"tablename", RULE_RENAME, "table-name"},
    {"sink.insert.batch-size", RULE_RENAME, "sink.buffer-flush.max-rows"},
    {"sink.insert.flush-interval-ms", RULE_MILLIS, "sink.buffer-flush.interval"},
    {"retry-count", RULE_RENAME, "sink.max-retries"},
    {"jdbcReadRetryCount", RULE_RENAME, "lookup.max-retries"},
    {"endpoint", RULE_DROP},
    {"dbname", RULE_DROP},
    {"cache*", RULE_DROP},
    {"connection.ssl.*", RULE_DROP},
    {"connection.akv4.region", RULE_DROP},
    {"connection.akv4.enabled", RULE_ONLY, "false"},
    {"property-version", RULE_ONLY, "1"},
    {"sink.on-conflict-action", RULE_ONLY, "INSERT_OR_UPDATE insertOrUpdate"},
    {"sink.delete-strategy", RULE_ONLY, "CHANGELOG_STANDARD DELETE_ROW_ON_PK"},
    {"sink.delivery-guarantee", RULE_ONLY, "at-least-once"},
    {"sink.ignore-delete", RULE_ONLY, "false"},
    {"sink.ignore-null-when-update.enabled", RULE_ONLY, "false"},
    {"sink.default-for-not-null-column.enabled", RULE_ONLY, "false"},
    {"sink.remove-u0000-in-text.enabled", RULE_ONLY, "false"},
    {"sink.partial-insert.enabled", RULE_ONLY, "false"},
    {"sink.create-missing-partition", RULE_ONLY, "false"},
    {"sink.create-table", RULE_ONLY, "false"},
    {"sink.deduplication.enabled", RULE_ONLY, "true"},
    {"sink.aggressive.enabled", RULE_NOTICE},
    {"sink.insert.batch-*", RULE_NOTICE},
    {"sink.insert.legacy-put-handler", RULE_NOTICE},
    {"connection.*", RULE_NOTICE},
    {"jdbc*", RULE_NOTICE},
    {"lookup.async", RULE_NOTICE},
    {"meta-cache-ttl-ms", RULE_NOTICE},
    {"retry-sleep-step-ms", RULE_NOTICE},
    {"statement-timeout-seconds", RULE_NOTICE},
    {0},
};

const OptionRule kafka_rules[] = {
    {"scan.partition-share", RULE_ONLY, "1/1"},
    {"csv.charset", RULE_ONLY, "UTF-8"},
    {"key.csv.charset", RULE_ONLY, "UTF-8"},
    {"value.csv.charset", RULE_ONLY, "UTF-8"},
    // Java would pass over these of librdkafka's, and connect less safely or not at all.
    {"properties.sasl.username", RULE_REFUSE},
    {"properties.sasl.password", RULE_REFUSE},
    {"properties.sasl.kerberos.keytab", RULE_REFUSE},
    {"properties.sasl.kerberos.principal", RULE_REFUSE},
    {"properties.sasl.oauthbearer.config", RULE_REFUSE},
    {"properties.sasl.oauthbearer.method", RULE_REFUSE},
    {"properties.sasl.oauthbearer.client.id", RULE_REFUSE},
    {"properties.sasl.oauthbearer.client.secret", RULE_REFUSE},
    {"properties.ssl.key.location", RULE_REFUSE},
    {"properties.ssl.key.pem", RULE_REFUSE},
    {"properties.ssl.ca.*", RULE_REFUSE},
    {"properties.ssl.certificate.*", RULE_REFUSE},
    {"properties.sasl.mechanisms", RULE_RENAME, "properties.sasl.mechanism"},
    {"properties.message.max.bytes", RULE_RENAME, "properties.max.request.size"},
    {"sink.semantic", RULE_RENAME, "sink.delivery-guarantee"},
    {"*"},
    {0},
};

const OptionRule common_rules[] = {
    {"csv.charset", RULE_ONLY, "UTF-8"},
    {"csv.header", RULE_ONLY, "false"},
    {"csv.skip-lines", RULE_ONLY, "0"},
    {"source.forget-removed-files-after", RULE_NOTICE},
    {"*"},
    {0},
};

const OptionRule session_rules[] = {
    {"execution.dead-letter.path", RULE_REFUSE},
    {"debug.*", RULE_REFUSE},
    {"state.backend.memory-limit", RULE_NOTICE},
    {"execution.progress-interval", RULE_DROP},
    {"execution.stall-timeout", RULE_DROP},
    {"sql-client.*", RULE_DROP},
    {"table.display.*", RULE_DROP},
    {"table.dml-sync", RULE_DROP}, // We do the waiting, and need the job's id for it.
    {"*"},
    {0},
};

const OptionRule *option_rule_find(const OptionRule *rules, Str key) {
    for (const OptionRule *rule = rules; rule->key; rule++) {
        Str prefix;
        Str rest;
        bool is_prefix = str_cut(str_from(rule->key), STR("*"), &prefix, &rest);
        if (is_prefix ? str_starts_with(key, prefix) : str_equal(key, prefix))
            return rule;
    }
    return NULL;
}
