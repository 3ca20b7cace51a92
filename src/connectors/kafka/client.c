#include "connectors/kafka/client.h"

#include <ctype.h>
#include <stdio.h>
#include <syslog.h>

#include "base/clock.h"
#include "base/log.h"
#include "connectors/kafka/key_store.h"
#include "runtime/wait.h"

// A request cannot be interrupted, so it is made with short timeouts, which double.
enum { FIRST_TIMEOUT_MS = 1000, LAST_TIMEOUT_MS = 8000, RETRY_PAUSE_MS = 100 };
// Enough to try each address of a host's name.
enum { CONNECT_PATIENCE_MS = 3000 };
enum { MAX_TOPIC_LENGTH = 249 };
enum { FIRST_WITH_STRICT_SCRAM = 0x02060100 }; // Earlier releases repeat their nonce.

#define CODE(name) RD_KAFKA_RESP_ERR_##name

static const struct {
    rd_kafka_resp_err_t code;
    const char *hint;
} lasting_errors[] = {
    {CODE(_AUTHENTICATION), "Check properties.sasl.jaas.config and properties.sasl.mechanism."},
    {CODE(TOPIC_AUTHORIZATION_FAILED), "The user needs Describe, and Read or Write, on the topic."},
    {CODE(GROUP_AUTHORIZATION_FAILED), "The user needs Read on the group."},
    {CODE(CLUSTER_AUTHORIZATION_FAILED),
     "The user needs IdempotentWrite, or set properties.enable.idempotence to false."},
    {CODE(TRANSACTIONAL_ID_AUTHORIZATION_FAILED),
     "The user needs Write on the transactional ids that start with sink.transactional-id-prefix."},
    {CODE(INVALID_TRANSACTION_TIMEOUT),
     "Set properties.transaction.timeout.ms within the broker's transaction.max.timeout.ms."},
    {CODE(MSG_SIZE_TOO_LARGE),
     "Raise the topic's max.message.bytes, or lower properties.batch.size."},
    {CODE(INVALID_RECORD), "A compacted topic takes only records that have a key."},
    {CODE(INVALID_TIMESTAMP), "The topic limits how far a timestamp may be from the present."},
    {CODE(_FENCED), "Another copy of the job has started, from a copy of its checkpoint; or the "
                    "transaction outlasted properties.transaction.timeout.ms."},
    {CODE(TOPIC_EXCEPTION), ""},
    {CODE(_UNSUPPORTED_FEATURE), ""},
};

static bool may_pass_soon(rd_kafka_resp_err_t code) {
    switch (code) {
    case CODE(_TIMED_OUT):
    case CODE(_TIMED_OUT_QUEUE):
    case CODE(_TRANSPORT):
    case CODE(_ALL_BROKERS_DOWN):
    case CODE(_WAIT_COORD):
    case CODE(_UNKNOWN_TOPIC):
    case CODE(REQUEST_TIMED_OUT):
    case CODE(LEADER_NOT_AVAILABLE):
    case CODE(NOT_LEADER_FOR_PARTITION):
    case CODE(OFFSET_NOT_AVAILABLE):
    case CODE(COORDINATOR_LOAD_IN_PROGRESS):
    case CODE(COORDINATOR_NOT_AVAILABLE):
    case CODE(NOT_COORDINATOR):
    case CODE(UNSTABLE_OFFSET_COMMIT):
        return true;
    default:
        return false;
    }
}

bool kafka_fail(rd_kafka_resp_err_t code, const char *action, const char *reason, Error *err) {
    error_set(err, (Span){0}, "cannot %s: %s", action, reason);
    for (size_t i = 0; i < COUNT_OF(lasting_errors); i++)
        if (lasting_errors[i].code == code)
            return WITH_HINT(err, "%s", lasting_errors[i].hint);
    if (code == CODE(_UNKNOWN_TOPIC) || code == CODE(UNKNOWN_TOPIC_OR_PART))
        error_hint(err, "Check the topic's name, or create it.");
    if (code == CODE(_SSL))
        error_hint(err, "Check properties.security.protocol and properties.ssl.*.");
    err->retryable = true;
    return false;
}

// Connections that fail are reported to on_error too, and a table that is both read and written
// has properties for both roles.
static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *text) {
    if (level == LOG_DEBUG) // Only with properties.debug.
        log_info("Kafka: %s", text);
    else if (level <= LOG_WARNING && strcmp(facility, "FAIL") != 0 &&
             strcmp(facility, "CONFWARN") != 0)
        log_warning("Kafka: %s", text);
}

static void on_error(rd_kafka_t *handle, int code, const char *reason, void *context) {
    KafkaClient *client = context;
    if (code == CODE(_FATAL) && !client->has_failed) {
        char cause[512];
        rd_kafka_resp_err_t fatal = rd_kafka_fatal_error(handle, cause, sizeof cause);
        client->has_failed = !kafka_fail(fatal, "go on with Kafka", cause, &client->failure);
    }
    if (code == CODE(_FATAL) || code == CODE(_ALL_BROKERS_DOWN))
        return;
    client->trouble = code;
    snprintf(client->trouble_text, sizeof client->trouble_text, "%s", reason);
    if (client->has_answered)
        log_warning("%.*s: %s", STR_ARG(client->owner->node->name), reason);
}

static void on_undelivered(rd_kafka_t *handle, const rd_kafka_message_t *message, void *context) {
    KafkaClient *client = context;
    if (!message->err || client->has_failed)
        return;
    char action[320];
    snprintf(action, sizeof action, "write to topic \"%s\"", rd_kafka_topic_name(message->rkt));
    client->has_failed =
        !kafka_fail(message->err, action, rd_kafka_err2str(message->err), &client->failure);
}

static void on_queued(rd_kafka_t *handle, void *owner) {
    operator_wake(owner);
}

void kafka_client_watch(KafkaClient *client, rd_kafka_queue_t *queue) {
    rd_kafka_queue_cb_event_enable(queue, on_queued, client->owner);
}

static bool configure(rd_kafka_conf_t *conf, const Settings *settings, Error *err) {
    for (size_t i = 0; i < settings->count; i++) {
        const Setting *setting = &settings->items[i];
        if (rd_kafka_conf_set(conf, setting->key.data, setting->value.data, NULL, 0))
            return FAIL(err, "librdkafka refuses the value of \"%s\"", setting->key.data);
    }
    return true;
}

bool kafka_client_open(KafkaClient *client, Operator *owner, const KafkaProperties *properties,
                       KafkaRole role, const Settings *extra, Error *err) {
    *client = (KafkaClient){owner, properties};
    CLEANUP(arena_free) Arena *arena = arena_new();
    Settings stores = {0};
    TRY(kafka_stores_load(arena, properties, &stores, err));
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_error_cb(conf, on_error);
    rd_kafka_conf_set_dr_msg_cb(conf, on_undelivered);
    if (configure(conf, extra, err) && configure(conf, &properties->native, err) &&
        configure(conf, &stores, err)) {
        char reason[512];
        client->handle =
            rd_kafka_new(role == KAFKA_CONSUMER ? RD_KAFKA_CONSUMER : RD_KAFKA_PRODUCER, conf,
                         reason, sizeof reason);
        if (!client->handle)
            error_set(err, (Span){0}, "cannot make a Kafka client: %s", reason);
    }
    if (!client->handle) {
        rd_kafka_conf_destroy(conf);
        return false;
    }
    client->events = rd_kafka_queue_get_main(client->handle);
    kafka_client_watch(client, client->events);
    return true;
}

// The library assigns no partitions without a group.
bool kafka_client_open_consumer(KafkaClient *client, Operator *owner,
                                const KafkaProperties *properties, Str group, Error *err) {
    Setting setting = {STR("group.id"), group.len ? group : STR("millrace")};
    return kafka_client_open(client, owner, properties, KAFKA_CONSUMER, &(Settings){&setting, 1},
                             err);
}

void kafka_client_close(KafkaClient *client) {
    if (!client->handle)
        return;
    rd_kafka_queue_cb_event_enable(client->events, NULL, NULL);
    rd_kafka_queue_destroy(client->events);
    rd_kafka_destroy_flags(client->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    client->handle = NULL;
}

bool kafka_client_serve(KafkaClient *client, int timeout_ms, Error *err) {
    while (rd_kafka_poll(client->handle, timeout_ms) > 0)
        timeout_ms = 0;
    if (client->has_failed)
        *err = client->failure;
    return !client->has_failed && (operator_pause(client->owner, 0) || FAIL(err, "interrupted"));
}

static bool fail_to_connect(const KafkaClient *client, Error *err) {
    char action[320];
    snprintf(action, sizeof action, "connect to Kafka at %s", client->properties->servers.data);
    kafka_fail(client->trouble, action, client->trouble_text, err);
    if (client->trouble == CODE(_AUTHENTICATION) && strstr(client->trouble_text, "SCRAM") &&
        rd_kafka_version() < FIRST_WITH_STRICT_SCRAM)
        error_hint(
            err,
            "Check properties.sasl.jaas.config. But Kafka 4 refuses every SCRAM login of "
            "librdkafka before 2.6.1, and this is %s: install a newer one, or use PLAIN over TLS.",
            rd_kafka_version_str());
    return false;
}

bool kafka_client_ask(KafkaClient *client, const char *action, KafkaRequest request, void *context,
                      Error *err) {
    CLEANUP(wait_end) Wait wait = {0};
    wait_begin(&wait, client->owner, "Kafka, to %s", action);
    int64_t began_ms = clock_steady_ms();
    for (int timeout_ms = FIRST_TIMEOUT_MS;; timeout_ms = MIN(timeout_ms * 2, LAST_TIMEOUT_MS)) {
        rd_kafka_resp_err_t code = request(client, context, timeout_ms);
        TRY(kafka_client_serve(client, 0, err));
        if (!code) {
            client->has_answered = true;
            client->trouble = CODE(NO_ERROR);
            return true;
        }
        int64_t waited_ms = clock_steady_ms() - began_ms;
        if (!client->has_answered && client->trouble &&
            (client->trouble == CODE(_AUTHENTICATION) || waited_ms >= CONNECT_PATIENCE_MS))
            return fail_to_connect(client, err);
        if (!may_pass_soon(code) || waited_ms >= client->properties->patience_ms)
            return kafka_fail(code, action, rd_kafka_err2str(code), err);
        operator_pause(client->owner, RETRY_PAUSE_MS);
    }
}

rd_kafka_resp_err_t kafka_client_describe(KafkaClient *client, const char *topic, int timeout_ms,
                                          const rd_kafka_metadata_t **out) {
    if (!topic)
        return rd_kafka_metadata(client->handle, true, NULL, out, timeout_ms);
    rd_kafka_topic_t *handle = rd_kafka_topic_new(client->handle, topic, NULL);
    if (!handle)
        return rd_kafka_last_error();
    rd_kafka_resp_err_t code = rd_kafka_metadata(client->handle, false, handle, out, timeout_ms);
    rd_kafka_topic_destroy(handle);
    if (code)
        return code;
    code = (*out)->topic_cnt == 1 ? (*out)->topics[0].err : CODE(UNKNOWN_TOPIC_OR_PART);
    if (code)
        rd_kafka_metadata_destroy(*out);
    return code;
}

bool kafka_topic_check(Str name, Error *err) {
    bool is_legal = name.len > 0 && name.len <= MAX_TOPIC_LENGTH;
    for (size_t i = 0; i < name.len; i++) {
        char byte = name.data[i];
        is_legal &= isalnum((unsigned char)byte) || byte == '.' || byte == '_' || byte == '-';
    }
    if (is_legal)
        return true;
    CLEANUP(arena_free) Arena *arena = arena_new();
    error_set(err, (Span){0}, "\"%s\" cannot name a topic", str_excerpt(arena, name).data);
    return WITH_HINT(err,
                     "Kafka takes up to %d ASCII letters, digits, dots, underscores and "
                     "hyphens. A list of topics is parted by semicolons.",
                     MAX_TOPIC_LENGTH);
}

void kafka_offsets_free(KafkaOffsets **offsets) {
    if (*offsets)
        rd_kafka_topic_partition_list_destroy(*offsets);
    *offsets = NULL;
}

rd_kafka_resp_err_t kafka_offsets_error(const KafkaOffsets *offsets) {
    for (int i = 0; i < offsets->cnt; i++)
        if (offsets->elems[i].err)
            return offsets->elems[i].err;
    return CODE(NO_ERROR);
}

rd_kafka_resp_err_t kafka_request_committed(KafkaClient *client, void *offsets, int timeout_ms) {
    rd_kafka_resp_err_t code = rd_kafka_committed(client->handle, offsets, timeout_ms);
    return code ? code : kafka_offsets_error(offsets);
}
