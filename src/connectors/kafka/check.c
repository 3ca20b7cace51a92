#include "connectors/kafka/check.h"

#include "connectors/kafka/partitions.h"

void kafka_check_source(Operator *source, Checkup *checkup) {
    const KafkaTable *table = source->node->config;
    CLEANUP(kafka_client_close) KafkaClient client = {0};
    CLEANUP(kafka_partitions_free) KafkaPartitions partitions = {0};
    Error err;
    if (!kafka_client_open_consumer(&client, source, &table->properties, table->properties.group,
                                    &err) ||
        !kafka_partitions_find(&partitions, &client, table, &err)) {
        checkup_fault(checkup, &err);
        return;
    }
    if (partitions.list.count == 0) {
        error_set(&err, (Span){0}, "no partition of \"%s\" is there to read",
                  table->topic_text.data);
        checkup_warn(checkup, &err);
    }
    // A job that resumes has its own offsets.
    if (!kafka_partitions_find_starts(&partitions, &client, table, &err))
        (source->job->checkpoint_dir.len ? checkup_warn : checkup_fault)(checkup, &err);
}

typedef struct {
    const char *name; // NULL only asks whether the brokers answer.
    bool is_missing;
} Topic;

static rd_kafka_resp_err_t request_topic(KafkaClient *client, void *context, int timeout_ms) {
    Topic *topic = context;
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t code = kafka_client_describe(client, topic->name, timeout_ms, &metadata);
    if (!code)
        rd_kafka_metadata_destroy(metadata);
    topic->is_missing = code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    return topic->is_missing ? RD_KAFKA_RESP_ERR_NO_ERROR : code;
}

// It asks as a consumer, for whom a broker creates nothing.
static bool find_topics(Operator *sink, const KafkaProperties *properties, StrList topics,
                        Checkup *checkup, Error *err) {
    CLEANUP(kafka_client_close) KafkaClient client = {0};
    TRY(kafka_client_open_consumer(&client, sink, properties, (Str){0}, err));
    for (size_t i = 0; i < MAX(topics.count, 1); i++) {
        Topic topic = {topics.count ? topics.items[i].data : NULL};
        TRY(kafka_client_ask(&client, "find the topics", request_topic, &topic, err));
        if (!topic.is_missing)
            continue;
        error_set(err, (Span){0}, "topic \"%s\" does not exist", topic.name);
        error_hint(err, "Create it, unless the broker's auto.create.topics.enable is on.");
        checkup_warn(checkup, err);
    }
    return true;
}

void kafka_check_writing(Operator *sink, const KafkaProperties *properties,
                         const KafkaDelivery *delivery, StrList topics, Checkup *checkup) {
    Error err;
    if (!kafka_delivery_check(delivery, sink->job, &err))
        checkup_warn(checkup, &err);
    if (!find_topics(sink, properties, topics, checkup, &err))
        checkup_fault(checkup, &err);
}

void kafka_check_sink(Operator *sink, Checkup *checkup) {
    const KafkaTable *table = sink->node->config;
    kafka_check_writing(sink, &table->properties, &table->delivery, table->topics, checkup);
}
