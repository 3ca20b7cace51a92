#include "connectors/kafka/marker.h"

#include <inttypes.h>

#include "base/clock.h"

enum { RENEWAL_INTERVAL_MS = 3600 * 1000 };

#define NOTE "millrace 1 %016" PRIx64 // With the format's version, and a log's token.

// Has kafka_client_ask repeat what may be repeated. Any other error ends this producer: the job
// restarts, and the marker says how the transaction ended.
static rd_kafka_resp_err_t judge(KafkaClient *client, rd_kafka_error_t *error) {
    if (!error)
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    if (!rd_kafka_error_is_retriable(error) && !client->has_failed) {
        rd_kafka_resp_err_t code = rd_kafka_fatal_error(client->handle, NULL, 0);
        client->has_failed =
            !kafka_fail(code ? code : rd_kafka_error_code(error), "write in a transaction",
                        rd_kafka_error_string(error), &client->failure);
    }
    rd_kafka_error_destroy(error);
    return RD_KAFKA_RESP_ERR__TIMED_OUT;
}

static rd_kafka_resp_err_t request_init(KafkaClient *client, void *unused, int timeout_ms) {
    return judge(client, rd_kafka_init_transactions(client->handle, timeout_ms));
}

static rd_kafka_resp_err_t request_begin(KafkaClient *client, void *unused, int timeout_ms) {
    return judge(client, rd_kafka_begin_transaction(client->handle));
}

static rd_kafka_resp_err_t request_commit(KafkaClient *client, void *unused, int timeout_ms) {
    return judge(client, rd_kafka_commit_transaction(client->handle, timeout_ms));
}

typedef struct {
    const KafkaOffsets *offsets;
    const char *group;
} Move;

// It cannot be resumed, so it gets all the time that there is.
static rd_kafka_resp_err_t request_move(KafkaClient *client, void *context, int timeout_ms) {
    const Move *move = context;
    rd_kafka_consumer_group_metadata_t *group = rd_kafka_consumer_group_metadata_new(move->group);
    rd_kafka_error_t *error = rd_kafka_send_offsets_to_transaction(
        client->handle, move->offsets, group, (int)MIN(client->properties->patience_ms, INT32_MAX));
    rd_kafka_consumer_group_metadata_destroy(group);
    return judge(client, error);
}

static KafkaOffsets *marker_offsets(const KafkaMarker *marker) {
    KafkaOffsets *offsets = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(offsets, buffer_c_string(&marker->backlog->marker_namespace),
                                      0);
    return offsets;
}

static bool begin(const KafkaMarker *marker, Error *err) {
    return kafka_client_ask(&marker->producer->client, "begin a transaction", request_begin, NULL,
                            err);
}

static bool commit(KafkaMarker *marker, uint64_t token, Error *err) {
    KafkaClient *client = &marker->producer->client;
    CLEANUP(kafka_offsets_free) KafkaOffsets *offsets = marker_offsets(marker);
    Buffer note = {0}; // The list frees it.
    buffer_printf(&note, NOTE, token);
    offsets->elems[0].offset = 0;
    offsets->elems[0].metadata = note.data;
    offsets->elems[0].metadata_size = note.len;
    TRY(kafka_producer_flush(marker->producer, err));
    TRY(kafka_client_ask(client, "move the marker", request_move, &(Move){offsets, marker->id.data},
                         err));
    TRY(kafka_client_ask(client, "commit a transaction", request_commit, NULL, err));
    marker->backlog->last_applied = token;
    marker->renewal_due_ms = clock_after_ms(RENEWAL_INTERVAL_MS);
    return true;
}

bool kafka_marker_renew(KafkaMarker *marker, Error *err) {
    if (!marker->backlog->has_marker || clock_steady_ms() < marker->renewal_due_ms)
        return true;
    return begin(marker, err) && commit(marker, marker->backlog->last_applied, err);
}

bool kafka_marker_place(KafkaMarker *marker, Str topic, Error *err) {
    TRY(kafka_producer_meet(marker->producer, topic, err));
    marker->backlog->marker_namespace.len = 0;
    buffer_append_str(&marker->backlog->marker_namespace, topic);
    marker->backlog->has_marker = true;
    return kafka_marker_renew(marker, err);
}

bool kafka_marker_apply(KafkaMarker *marker, BlockVisitor send, void *context, Error *err) {
    const BacklogEntry *log = backlog_sealed(marker->backlog, 0);
    TRY(begin(marker, err) && backlog_read(marker->backlog, log, send, context, err));
    return commit(marker, log->token, err) && backlog_remove_oldest(marker->backlog, err);
}

// The note is empty if there is no marker. The consumer waits for a transaction that is ending.
static bool read_note(const KafkaMarker *marker, Buffer *note, Error *err) {
    const KafkaClient *producer = &marker->producer->client;
    CLEANUP(kafka_client_close) KafkaClient consumer = {0};
    TRY(kafka_client_open_consumer(&consumer, producer->owner, producer->properties, marker->id,
                                   err));
    CLEANUP(kafka_offsets_free) KafkaOffsets *offsets = marker_offsets(marker);
    TRY(kafka_client_ask(&consumer, "read the marker", kafka_request_committed, offsets, err));
    if (offsets->elems[0].offset >= 0)
        buffer_append(note, offsets->elems[0].metadata, offsets->elems[0].metadata_size);
    return true;
}

static bool refuse(const char *reason, Error *err) {
    error_set(err, (Span){0}, "cannot tell what has been written to Kafka: %s", reason);
    return WITH_HINT(err, "To go on from this checkpoint, though records may be repeated, run once "
                          "with 'sink.delivery-guarantee' = 'at-least-once'.");
}

// A log is removed only once it has been written, and that needs no marker to tell.
static bool count_written(const Backlog *backlog, Str note, size_t *count, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    uint64_t token = backlog->last_applied;
    for (*count = 0; !str_equal(note, str_format(arena, NOTE, token)); ++*count) {
        const BacklogEntry *log = backlog_sealed(backlog, *count);
        if (!log)
            return note.len == 0 ||
                   refuse("the checkpoint is an older copy, or another copy of this job has run",
                          err);
        if (note.len == 0 && backlog_has_file(backlog, log))
            return refuse("the job's marker has expired, or its topic was deleted", err);
        token = log->token;
    }
    return true;
}

bool kafka_marker_resume(KafkaMarker *marker, Error *err) {
    Backlog *backlog = marker->backlog;
    TRY(kafka_client_ask(&marker->producer->client, "prepare for transactions", request_init, NULL,
                         err));
    if (!backlog->has_marker)
        return true;
    CLEANUP(buffer_free) Buffer note = {0};
    size_t written;
    TRY(kafka_producer_meet(marker->producer, buffer_str(&backlog->marker_namespace), err));
    TRY(read_note(marker, &note, err) && count_written(backlog, buffer_str(&note), &written, err));
    for (; written > 0; written--) {
        backlog->last_applied = backlog_sealed(backlog, 0)->token;
        TRY(backlog_remove_oldest(backlog, err));
    }
    return kafka_marker_renew(marker, err);
}
