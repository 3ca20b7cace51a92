#include "connectors/kafka/producer.h"

#include "runtime/wait.h"

enum { ROOM_POLL_MS = 2, FLUSH_POLL_MS = 200 };

bool kafka_producer_open(KafkaProducer *producer, Operator *owner,
                         const KafkaProperties *properties, Str transactional_id, Error *err) {
    Setting transactional[] = {
        {STR("transactional.id"), transactional_id},
        {STR("transaction.timeout.ms"), STR("600000")},
    };
    Settings extra = {transactional, transactional_id.len ? COUNT_OF(transactional) : 0};
    producer->topics = hash_map_new();
    return kafka_client_open(&producer->client, owner, properties, KAFKA_PRODUCER, &extra, err);
}

void kafka_producer_close(KafkaProducer *producer) {
    size_t cursor = 0;
    for (MapEntry *entry; producer->topics && (entry = hash_map_next(producer->topics, &cursor));)
        rd_kafka_topic_destroy(*(rd_kafka_topic_t **)entry->value);
    hash_map_free(&producer->topics);
    kafka_client_close(&producer->client);
}

static rd_kafka_resp_err_t request_brokers(KafkaClient *client, void *unused, int timeout_ms) {
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t code =
        rd_kafka_metadata(client->handle, false, NULL, &metadata, timeout_ms);
    if (!code)
        rd_kafka_metadata_destroy(metadata);
    return code;
}

bool kafka_producer_connect(KafkaProducer *producer, Error *err) {
    return kafka_client_ask(&producer->client, "list the brokers", request_brokers, NULL, err);
}

// A broker that has begun to create a topic says for a while that there is none.
static rd_kafka_resp_err_t request_topic(KafkaClient *client, void *name, int timeout_ms) {
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t code = kafka_client_describe(client, name, timeout_ms, &metadata);
    if (!code)
        rd_kafka_metadata_destroy(metadata);
    if (code != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        return code;
    client->has_answered = true;
    return RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
}

static bool find_topic(KafkaProducer *producer, Str topic, rd_kafka_topic_t **out, Error *err) {
    uint64_t hash = hash_bytes(topic);
    const MapEntry *known = hash_map_find(producer->topics, topic, hash);
    if (known) {
        *out = *(rd_kafka_topic_t **)known->value;
        return true;
    }
    CLEANUP(arena_free) Arena *arena = arena_new();
    const char *name = str_copy(arena, topic).data;
    const char *action = str_format(arena, "find topic \"%s\"", name).data;
    TRY(kafka_client_ask(&producer->client, action, request_topic, (void *)name, err));
    *out = rd_kafka_topic_new(producer->client.handle, name, NULL);
    ASSERT(*out);
    *(rd_kafka_topic_t **)hash_map_obtain(producer->topics, topic, hash, sizeof(void *), NULL)
         ->value = *out;
    return true;
}

bool kafka_producer_meet(KafkaProducer *producer, Str topic, Error *err) {
    rd_kafka_topic_t *handle;
    return find_topic(producer, topic, &handle, err);
}

static void headers_free(rd_kafka_headers_t **headers) {
    if (*headers)
        rd_kafka_headers_destroy(*headers);
}

static bool make_headers(Str packed, rd_kafka_headers_t **out, Error *err) {
    ByteReader reader = {packed};
    if (packed.len > 0)
        *out = rd_kafka_headers_new(0);
    while (byte_reader_left(&reader) > 0) {
        Str name;
        Str value;
        TRY(kafka_header_unpack(&reader, &name, &value, err));
        rd_kafka_header_add(*out, name.data, (ssize_t)name.len, value.data, (ssize_t)value.len);
    }
    return true;
}

static rd_kafka_resp_err_t enqueue(const KafkaProducer *producer, rd_kafka_topic_t *topic,
                                   const KafkaRecord *record, rd_kafka_headers_t *headers) {
    return rd_kafka_producev(
        producer->client.handle, RD_KAFKA_V_RKT(topic), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        RD_KAFKA_V_PARTITION(record->to_first_partition ? 0 : RD_KAFKA_PARTITION_UA),
        RD_KAFKA_V_TIMESTAMP(record->timestamp_ms),
        RD_KAFKA_V_KEY(record->key.data, record->key.len),
        RD_KAFKA_V_VALUE((void *)record->value.data, record->value.len),
        RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_END);
}

bool kafka_producer_send(KafkaProducer *producer, const KafkaRecord *record, Error *err) {
    KafkaClient *client = &producer->client;
    rd_kafka_topic_t *topic;
    CLEANUP(headers_free) rd_kafka_headers_t *headers = NULL;
    TRY(find_topic(producer, record->topic, &topic, err));
    TRY(make_headers(record->headers, &headers, err));
    rd_kafka_resp_err_t code = enqueue(producer, topic, record, headers);
    if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
        CLEANUP(wait_end) Wait wait = {0};
        wait_begin(&wait, client->owner, "Kafka to take its records");
        while (code == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
            TRY(kafka_client_serve(client, ROOM_POLL_MS, err));
            code = enqueue(producer, topic, record, headers);
        }
    }
    if (!code) {
        headers = NULL; // The record has taken them.
        return true;
    }
    TRY(kafka_client_serve(client, 0, err)); // An earlier failure says more.
    return kafka_fail(code, "write a record", rd_kafka_err2str(code), err);
}

// It ends, since a record fails after properties.delivery.timeout.ms.
bool kafka_producer_flush(KafkaProducer *producer, Error *err) {
    KafkaClient *client = &producer->client;
    CLEANUP(wait_end) Wait wait = {0};
    wait_begin(&wait, client->owner, "Kafka to take its records");
    for (bool is_done = false; !is_done;) {
        is_done = !rd_kafka_flush(client->handle, FLUSH_POLL_MS);
        TRY(kafka_client_serve(client, 0, err));
    }
    return true;
}
