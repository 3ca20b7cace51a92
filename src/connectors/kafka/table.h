// table.h: a Kafka table, as planning hands it to the source or the sink.
#pragma once

#include "base/values/regex.h"
#include "connectors/kafka/layout.h"
#include "connectors/kafka/scan_options.h"
#include "connectors/kafka/writer.h"

// The source offers these, and then the value format's. The sink takes the first three.
typedef enum {
    KAFKA_TOPIC,
    KAFKA_HEADERS,
    KAFKA_TIMESTAMP,
    KAFKA_PARTITION,
    KAFKA_OFFSET,
    KAFKA_LEADER_EPOCH,
    KAFKA_TIMESTAMP_TYPE,
    KAFKA_METADATA_COUNT,
    KAFKA_WRITABLE_COUNT = KAFKA_PARTITION,
} KafkaMetadata;

typedef enum { PARTITIONER_DEFAULT, PARTITIONER_ROUND_ROBIN, PARTITIONER_FIXED } KafkaPartitioner;

typedef struct {
    Schema schema; // The physical columns.
    KafkaLayout layout;
    KafkaProperties properties;
    Str topic_text; // The list, or the pattern, as it was written.
    StrList topics;
    const Regex *topic_pattern; // If there is no list.

    KafkaScan scan;
    KafkaDelivery delivery;
    KafkaPartitioner partitioner;
} KafkaTable;

extern const OperatorClass kafka_source_class;
extern const OperatorClass kafka_sink_class;
