// client.h: a librdkafka handle that belongs to an operator. The library has threads of its own,
// and reconnects by itself. Call these from the operator's task, unless one says otherwise.
#pragma once

#include "connectors/kafka/properties.h"
#include "runtime/operator.h"

// All zero is a closed one. It must not move while it is open.
typedef struct {
    Operator *owner;
    const KafkaProperties *properties;
    rd_kafka_t *handle;
    rd_kafka_queue_t *events;
    bool has_answered;
    rd_kafka_resp_err_t trouble; // The latest with a connection, since the last answer.
    char trouble_text[512];
    bool has_failed; // A record was not delivered, or the handle is of no more use.
    Error failure;
} KafkaClient;

// Does not connect yet. `extra` is for librdkafka, and yields to the properties.
MUST_USE bool kafka_client_open(KafkaClient *client, Operator *owner,
                                const KafkaProperties *properties, KafkaRole role,
                                const Settings *extra, Error *err);
// `group` may be empty, for one that commits nothing.
MUST_USE bool kafka_client_open_consumer(KafkaClient *client, Operator *owner,
                                         const KafkaProperties *properties, Str group, Error *err);
void kafka_client_close(KafkaClient *client); // Drops what has not been sent.

// Has the owner woken when the queue stops being empty.
void kafka_client_watch(KafkaClient *client, rd_kafka_queue_t *queue);
// Takes the library's reports, for which the owner is woken, waiting that long for the first.
MUST_USE bool kafka_client_serve(KafkaClient *client, int timeout_ms, Error *err);

typedef rd_kafka_resp_err_t (*KafkaRequest)(KafkaClient *client, void *context, int timeout_ms);

// Repeats a request until it succeeds, fails for good, or patience runs out. `action` completes
// "cannot ...".
MUST_USE bool kafka_client_ask(KafkaClient *client, const char *action, KafkaRequest request,
                               void *context, Error *err);

// Fails with "cannot ACTION: REASON", which is retryable unless only a person can mend the cause.
bool kafka_fail(rd_kafka_resp_err_t code, const char *action, const char *reason, Error *err);

// Any thread may call it. The metadata is the caller's if there is no error. NULL is all topics.
rd_kafka_resp_err_t kafka_client_describe(KafkaClient *client, const char *topic, int timeout_ms,
                                          const rd_kafka_metadata_t **out);

MUST_USE bool kafka_topic_check(Str name, Error *err);

typedef rd_kafka_topic_partition_list_t KafkaOffsets;

void kafka_offsets_free(KafkaOffsets **offsets);
// A KafkaRequest that fills KafkaOffsets in from the handle's group.
rd_kafka_resp_err_t kafka_request_committed(KafkaClient *client, void *offsets, int timeout_ms);
rd_kafka_resp_err_t kafka_offsets_error(const KafkaOffsets *offsets); // The first of any partition.
