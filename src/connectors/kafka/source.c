// source.c: reads partitions that it assigns to itself, so it never joins a group. Its state is its
// offsets, which are committed to the group only for others to see.
#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "connectors/kafka/check.h"
#include "connectors/kafka/run.h"
#include "runtime/dead_letter.h"
#include "runtime/feed.h"
#include "runtime/splits.h"
#include "runtime/work_queue.h"

enum { RUNS_IN_FLIGHT = 4, MAX_RUN_BYTES = 1 << 20 };
enum { DISCOVERY_TIMEOUT_MS = 3000, LAST_COMMIT_TIMEOUT_MS = 5000 };

static const MetricClass pending_records_metric = {
    "pendingRecords", METRIC_GAUGE, "Records that Kafka holds and a source has yet to read."};

typedef struct {
    Operator base;
    const KafkaTable *table;
    Arena *arena;
    const KafkaReading *reading;
    KafkaClient client;
    rd_kafka_queue_t *records;
    rd_kafka_message_t *lookahead; // Taken from the queue, and of the next run.
    WorkQueue *runs;
    Feed *discovery;

    KafkaPartitions partitions;
    bool is_restored;
    size_t assigned; // How many of them the library has been told about.
    size_t unfinished;
    Metric *pending_records;
    size_t faults_ignored;

    bool has_advanced;       // Since the last snapshot.
    KafkaOffsets *to_commit; // Of the last snapshot.
    size_t commits_in_flight;
    int64_t auto_commit_due_ms;
} Source;

static bool source_restore(Operator *self, ByteReader *state, Error *err) {
    Source *source = (Source *)self;
    source->is_restored = true;
    return kafka_partitions_unpack(&source->partitions, state, err);
}

static void put_places(Arena *arena, const KafkaPartitions *partitions, bool of_ends,
                       Settings *options) {
    CLEANUP(buffer_free) Buffer places = {0};
    for (size_t i = 0; i < partitions->list.count; i++) {
        const KafkaPartition *partition = partitions->list.items[i];
        buffer_printf(&places, "%spartition:%d,offset:%" PRId64, i ? ";" : "", partition->number,
                      of_ends ? MAX(partition->end, 0) : partition->next);
    }
    const char *name = of_ends ? "bounded" : "startup";
    settings_put(arena, options,
                 (Setting){str_format(arena, "scan.%s.mode", name), STR("specific-offsets")});
    settings_put(arena, options,
                 (Setting){str_format(arena, "scan.%s.specific-offsets", name),
                           str_copy(arena, buffer_str(&places))});
}

static bool source_hand_over(const Node *node, ByteReader *state, Arena *arena, Settings *options,
                             Error *err) {
    const KafkaTable *table = node->config;
    if (table->layout.upserts)
        return FAIL(err, "Flink always reads an upsert-kafka table from its start");
    if (table->topics.count != 1)
        return FAIL(err, "Flink takes specific offsets only for a single topic");
    CLEANUP(kafka_partitions_free) KafkaPartitions partitions = {0};
    TRY(kafka_partitions_unpack(&partitions, state, err));
    put_places(arena, &partitions, false, options);
    if (table->scan.end.mode != KAFKA_UNBOUNDED)
        put_places(arena, &partitions, true, options);
    return true;
}

// Partitions.

static bool assign_new(Source *source, Error *err) {
    CLEANUP(kafka_offsets_free) KafkaOffsets *starts = rd_kafka_topic_partition_list_new(0);
    for (; source->assigned < source->partitions.list.count; source->assigned++) {
        const KafkaPartition *partition = source->partitions.list.items[source->assigned];
        Split split = {kafka_partition_has_ended(partition), .active_at_ms = clock_steady_ms()};
        ARRAY_PUSH(source->arena, &operator_splits(&source->base)->all, split);
        if (!split.has_ended)
            rd_kafka_topic_partition_list_add(starts, partition->topic.data, partition->number)
                ->offset = partition->next;
    }
    source->unfinished += (size_t)starts->cnt;
    rd_kafka_error_t *error =
        starts->cnt ? rd_kafka_incremental_assign(source->client.handle, starts) : NULL;
    if (!error)
        return true;
    kafka_fail(rd_kafka_error_code(error), "start reading", rd_kafka_error_string(error), err);
    rd_kafka_error_destroy(error);
    return false;
}

// A listing that fails is only late: the client says what is wrong with the connection.
static bool discover(Feed *feed, void *context, Error *err) {
    Source *source = context;
    while (feed_pause(feed, source->table->scan.discovery_interval_ms)) {
        KafkaOffsets *listed = rd_kafka_topic_partition_list_new(0);
        kafka_partitions_list(&source->client, source->table, DISCOVERY_TIMEOUT_MS, listed);
        if (!feed_put(feed, listed, 1))
            break;
    }
    return true;
}

static void discard_listing(void *listed) {
    rd_kafka_topic_partition_list_destroy(listed);
}

static bool take_discoveries(Source *source, Error *err) {
    void *listed = NULL;
    bool ended;
    if (source->discovery)
        TRY(feed_take(source->discovery, &listed, &ended, err));
    if (!listed)
        return true;
    kafka_partitions_learn(&source->partitions, listed);
    discard_listing(listed);
    for (size_t i = source->assigned; i < source->partitions.list.count; i++)
        log_info("%.*s: found partition %d of topic \"%s\"", STR_ARG(source->base.node->name),
                 source->partitions.list.items[i]->number,
                 source->partitions.list.items[i]->topic.data);
    return assign_new(source, err);
}

// The table's bounded mode may have been edited since the checkpoint.
static bool settle_partitions(Source *source, Error *err) {
    const KafkaTable *table = source->table;
    KafkaPartitions *partitions = &source->partitions;
    size_t restored = partitions->list.count;
    bool is_bounded = table->scan.end.mode != KAFKA_UNBOUNDED;
    bool has_ends = restored > 0 && partitions->list.items[0]->end != KAFKA_NO_END;
    TRY(kafka_partitions_find(partitions, &source->client, table, err));
    if (!source->is_restored)
        TRY(kafka_partitions_find_starts(partitions, &source->client, table, err));
    if (is_bounded && !has_ends)
        return kafka_partitions_find_ends(partitions, &source->client, table, err);
    for (size_t i = is_bounded ? restored : 0; i < partitions->list.count; i++)
        partitions->list.items[i]->end = is_bounded ? 0 : KAFKA_NO_END;
    return true;
}

static void decode_run(Operator *owner, size_t thread, void *run) {
    kafka_run_decode(run, ((Source *)owner)->reading);
}

static void discard_run(void *item) {
    KafkaRun *run = item;
    kafka_run_free(&run);
}

static bool source_open(Operator *self, Error *err) {
    Source *source = (Source *)self;
    const KafkaTable *table = source->table = self->node->config;
    source->arena = arena_new();
    source->reading =
        kafka_reading_new(source->arena, table, self->node, dead_letters_are_kept(self));
    source->pending_records = operator_metric(self, &pending_records_metric, (Str){0});
    metric_set(source->pending_records, 0);
    source->runs = work_queue_new(self, (WorkClass){WORK_SHARED_POOL, decode_run, discard_run});
    TRY(kafka_client_open_consumer(&source->client, self, &table->properties,
                                   table->properties.group, err));
    source->records = rd_kafka_queue_get_consumer(source->client.handle);
    kafka_client_watch(&source->client, source->records);
    TRY(settle_partitions(source, err) && assign_new(source, err));
    source->has_advanced = true;
    if (table->scan.end.mode != KAFKA_UNBOUNDED)
        return true;
    if (table->scan.discovery_interval_ms > 0)
        source->discovery = feed_start(self, (FeedClass){1, discover, discard_listing}, source);
    log_info("%.*s: streaming from %zu partition%s of \"%s\"", STR_ARG(self->node->name),
             source->unfinished, source->unfinished == 1 ? "" : "s", table->topic_text.data);
    return true;
}

// Records.

static bool refuse_or_pass(Source *source, const rd_kafka_message_t *report, Error *err) {
    const char *reason = rd_kafka_message_errstr(report);
    bool is_gone = report->err == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION ||
                   report->err == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC ||
                   report->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    if (is_gone && report->rkt && source->table->topic_pattern) {
        log_notice("%.*s: topic \"%s\" has been deleted", STR_ARG(source->base.node->name),
                   rd_kafka_topic_name(report->rkt));
        return true;
    }
    if (!report->rkt) { // It is about the group, without which reading goes on.
        if (source->table->properties.group.len > 0)
            log_notice("%.*s: %s", STR_ARG(source->base.node->name), reason);
        return true;
    }
    CLEANUP(arena_free) Arena *arena = arena_new();
    const KafkaPartition *partition = kafka_partitions_obtain(
        &source->partitions, rd_kafka_topic_name(report->rkt), MAX(report->partition, 0));
    if (report->err != RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
        Str action = str_format(arena, "read topic \"%s\"", partition->topic.data);
        return kafka_fail(report->err, action.data, reason, err);
    }
    error_set(
        err, (Span){0},
        "partition %d of topic \"%s\" no longer has the next record to read, or never had: %s",
        partition->number, partition->topic.data, reason);
    return WITH_HINT(err, "Retention may have deleted it. To go on without what is lost, set "
                          "properties.auto.offset.reset to earliest.");
}

static bool continues(const KafkaRun *run, const rd_kafka_message_t *record) {
    const rd_kafka_message_t *first = run->records.items[0];
    return record->rkt == first->rkt && record->partition == first->partition &&
           run->records.count < BATCH_ROWS && run->bytes < MAX_RUN_BYTES;
}

// Leaves *out NULL if the queue is empty.
static bool take_run(Source *source, KafkaRun **out, Error *err) {
    for (;;) {
        if (!source->lookahead)
            source->lookahead = rd_kafka_consumer_poll(source->client.handle, 0);
        rd_kafka_message_t *record = source->lookahead;
        if (!record || (*out && !continues(*out, record)))
            return true;
        if (record->err && record->err != RD_KAFKA_RESP_ERR__PARTITION_EOF) {
            TRY(refuse_or_pass(source, record, err));
            source->lookahead = NULL;
            rd_kafka_message_destroy(record);
            continue;
        }
        source->lookahead = NULL;
        if (!*out)
            *out = kafka_run_new(kafka_partitions_obtain(
                &source->partitions, rd_kafka_topic_name(record->rkt), record->partition));
        KafkaRun *run = *out;
        if (!record->err && record->offset < run->partition->end) {
            kafka_run_add(run, record);
            continue;
        }
        // This also steps over the markers of transactions, which take up offsets.
        run->next = MIN(record->offset, run->partition->end);
        run->reaches_end = true;
        rd_kafka_message_destroy(record);
        return true;
    }
}

// Once its queue has been full, librdkafka 2.0 sleeps for up to a second before it fetches again.
// This is the one call that wakes its threads, and with the same login it changes nothing else.
static void hasten_fetch(Source *source) {
    const Settings *native = &source->table->properties.native;
    const Setting *user = settings_find(native, STR("sasl.username"));
    const Setting *password = settings_find(native, STR("sasl.password"));
    rd_kafka_error_destroy(rd_kafka_sasl_set_credentials(
        source->client.handle, user ? user->value.data : "", password ? password->value.data : ""));
}

static bool read_ahead(Source *source, Error *err) {
    while (work_queue_length(source->runs) < RUNS_IN_FLIGHT) {
        CLEANUP(kafka_run_free) KafkaRun *run = NULL;
        TRY(take_run(source, &run, err));
        if (!run)
            break;
        if (!run->reaches_end)
            hasten_fetch(source);
        if (!kafka_partition_has_ended(run->partition)) {
            work_queue_give(source->runs, run);
            run = NULL;
        }
    }
    return true;
}

static void advance(Source *source, const KafkaRun *run) {
    KafkaPartition *partition = run->partition;
    source->has_advanced |= partition->next != run->next;
    partition->next = run->next;
    int64_t earliest;
    int64_t latest = 0;
    rd_kafka_get_watermark_offsets(source->client.handle, partition->topic.data, partition->number,
                                   &earliest, &latest);
    int64_t lag = MAX(MIN(latest, partition->end) - partition->next, 0);
    metric_add(source->pending_records, lag - partition->lag);
    partition->lag = lag;
    if (!kafka_partition_has_ended(partition))
        return;
    source->unfinished--;
    CLEANUP(kafka_offsets_free) KafkaOffsets *ended = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(ended, partition->topic.data, partition->number);
    rd_kafka_pause_partitions(source->client.handle, ended);
}

static bool emit_run(Source *source, const KafkaRun *run, Error *err) {
    if (kafka_partition_has_ended(run->partition))
        return true;
    if (!run->batch) {
        *err = run->failure;
        return false;
    }
    for (size_t i = 0; i < run->rejects.count; i++) {
        *err = run->rejects.items[i].error;
        TRY(dead_letter_text(&source->base, run->rejects.items[i].value, err));
    }
    if (run->faults_ignored > 0 && source->faults_ignored == 0)
        log_warning("passed over: %s", run->first_ignored.message);
    source->faults_ignored += run->faults_ignored;
    advance(source, run);
    Splits *splits = operator_splits(&source->base);
    Split *split = &splits->all.items[run->partition->position];
    splits->current = run->partition->position;
    if (run->batch->rows > 0)
        split->active_at_ms = clock_steady_ms();
    split->is_caught_up = run->reaches_end;
    split->has_ended = kafka_partition_has_ended(run->partition);
    return operator_emit(&source->base, run->batch, err);
}

static void auto_commit(Source *source) {
    const KafkaProperties *properties = &source->table->properties;
    if (!properties->auto_commits || source->base.job->checkpoint_interval_ms > 0 ||
        !source->has_advanced)
        return;
    int64_t wait_ms = source->auto_commit_due_ms - clock_steady_ms();
    if (wait_ms > 0) {
        operator_wake_after(&source->base, wait_ms);
        return;
    }
    source->auto_commit_due_ms = clock_after_ms(properties->auto_commit_interval_ms);
    operator_request_checkpoint(&source->base);
}

static bool source_wake(Operator *self, Error *err) {
    Source *source = (Source *)self;
    return kafka_client_serve(&source->client, 0, err) && take_discoveries(source, err);
}

static bool source_poll(Operator *self, SourceProgress *progress, Error *err) {
    Source *source = (Source *)self;
    if (source->unfinished == 0 && source->table->scan.end.mode != KAFKA_UNBOUNDED) {
        progress->status = SOURCE_ENDED;
        return true;
    }
    TRY(read_ahead(source, err));
    CLEANUP(kafka_run_free) KafkaRun *run = work_queue_await(source->runs);
    progress->status =
        run || rd_kafka_queue_length(source->records) > 0 ? SOURCE_READY : SOURCE_WAITING;
    TRY(!run || emit_run(source, run, err));
    auto_commit(source);
    return true;
}

// Checkpoints. Runs in flight lie beyond the offsets, so a barrier need not wait for them.

static bool source_snapshot(Operator *self, uint64_t epoch, Buffer *out, Error *err) {
    Source *source = (Source *)self;
    const KafkaProperties *properties = &source->table->properties;
    kafka_partitions_pack(&source->partitions, out);
    bool commits = properties->commits_offsets || properties->auto_commits;
    if (source->has_advanced && commits && properties->group.len > 0) {
        kafka_offsets_free(&source->to_commit);
        source->to_commit = rd_kafka_topic_partition_list_new(0);
        for (size_t i = 0; i < source->partitions.list.count; i++) {
            const KafkaPartition *partition = source->partitions.list.items[i];
            rd_kafka_topic_partition_list_add(source->to_commit, partition->topic.data,
                                              partition->number)
                ->offset = partition->next;
        }
    }
    source->has_advanced = false;
    return true;
}

static void on_committed(rd_kafka_t *handle, rd_kafka_resp_err_t code, KafkaOffsets *offsets,
                         void *context) {
    Source *source = context;
    source->commits_in_flight--;
    if (!code || code == RD_KAFKA_RESP_ERR__NO_OFFSET)
        return;
    source->has_advanced = true; // So that the next checkpoint tries again.
    log_notice("%.*s: cannot commit to group \"%s\", which does not affect checkpoints: %s",
               STR_ARG(source->base.node->name), source->table->properties.group.data,
               rd_kafka_err2str(code));
}

static bool source_commit(Operator *self, uint64_t epoch, Error *err) {
    Source *source = (Source *)self;
    if (source->to_commit && !rd_kafka_commit_queue(source->client.handle, source->to_commit,
                                                    source->client.events, on_committed, source))
        source->commits_in_flight++;
    kafka_offsets_free(&source->to_commit);
    return true;
}

static void source_close(Operator *self) {
    Source *source = (Source *)self;
    int64_t deadline_ms = clock_after_ms(LAST_COMMIT_TIMEOUT_MS);
    while (source->commits_in_flight > 0 && clock_steady_ms() < deadline_ms)
        rd_kafka_poll(source->client.handle, 10);
    if (source->faults_ignored > 1)
        log_warning("%.*s: passed over %zu bad records and values in all",
                    STR_ARG(self->node->name), source->faults_ignored);
    feed_free(&source->discovery);
    work_queue_free(&source->runs);
    if (source->lookahead)
        rd_kafka_message_destroy(source->lookahead);
    if (source->records) {
        rd_kafka_queue_cb_event_enable(source->records, NULL, NULL);
        rd_kafka_queue_destroy(source->records);
    }
    kafka_client_close(&source->client);
    kafka_offsets_free(&source->to_commit);
    kafka_partitions_free(&source->partitions);
    arena_free(&source->arena);
}

const OperatorClass kafka_source_class = {
    .name = "KafkaSource",
    .size = sizeof(Source),
    .restore = source_restore,
    .hand_over = source_hand_over,
    .check = kafka_check_source,
    .open = source_open,
    .poll = source_poll,
    .wake = source_wake,
    .snapshot = source_snapshot,
    .commit = source_commit,
    .close = source_close,
};
