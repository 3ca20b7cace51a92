// scan_options.h: which partitions a source reads, from where and up to where.
#pragma once

#include "connectors/kafka/properties.h"
#include "runtime/connector.h"

typedef enum {
    KAFKA_UNBOUNDED, // As a start, the earliest offset; as an end, never.
    KAFKA_AT_LATEST,
    KAFKA_AT_GROUP,
    KAFKA_AT_TIMESTAMP,
    KAFKA_AT_SPECIFIC,
} KafkaBoundMode;

typedef struct {
    int64_t partition;
    int64_t offset;
} KafkaPlace;

typedef struct {
    KafkaBoundMode mode;
    int64_t timestamp_ms;
    Str places_text;
    ARRAY(KafkaPlace) places;
} KafkaBound;

typedef struct {
    KafkaBound start;
    KafkaBound end;
    int64_t discovery_interval_ms; // 0 is never.
    Str share_text;
    int64_t share; // From 1 to `share_count`.
    int64_t share_count;
} KafkaScan;

extern const Option kafka_scan_options[];
extern const Option kafka_startup_options[]; // Not for upserts, which are read from the start.

MUST_USE bool kafka_scan_plan(const TableUse *use, const KafkaProperties *properties, bool upserts,
                              size_t topic_count, KafkaScan *out, Error *err);
