// partitions.h: the partitions that a source reads, and how far it has got in each.
#pragma once

#include "base/hash_map.h"
#include "connectors/kafka/table.h"

#define KAFKA_NO_END INT64_MAX

typedef struct {
    Str topic;
    int32_t number;
    size_t position; // In the list.
    int64_t next;    // The first offset not yet emitted, or RD_KAFKA_OFFSET_BEGINNING.
    int64_t end;     // The first that is not to be read.
    int64_t lag;
} KafkaPartition;

// All zero is empty. Partitions keep their addresses, and are never removed.
typedef struct {
    Arena *arena;
    ARRAY(KafkaPartition *) list;
    HashMap *by_name;
} KafkaPartitions;

void kafka_partitions_free(KafkaPartitions *partitions);
// Finds one, or adds it to be read from its start for ever.
KafkaPartition *kafka_partitions_obtain(KafkaPartitions *partitions, const char *topic,
                                        int32_t number);

static inline bool kafka_partition_has_ended(const KafkaPartition *partition) {
    return MAX(partition->next, 0) >= partition->end;
}

void kafka_partitions_pack(const KafkaPartitions *partitions, Buffer *out);
MUST_USE bool kafka_partitions_unpack(KafkaPartitions *partitions, ByteReader *state, Error *err);

// Adds the table's share of the partitions that exist to `out`. Any thread may call it.
rd_kafka_resp_err_t kafka_partitions_list(KafkaClient *client, const KafkaTable *table,
                                          int timeout_ms, KafkaOffsets *out);

void kafka_partitions_learn(KafkaPartitions *partitions, const KafkaOffsets *listed);
// Both of those, with patience.
MUST_USE bool kafka_partitions_find(KafkaPartitions *partitions, KafkaClient *client,
                                    const KafkaTable *table, Error *err);

// These ask the brokers for what the table's options mean, for all of the partitions.
MUST_USE bool kafka_partitions_find_starts(KafkaPartitions *partitions, KafkaClient *client,
                                           const KafkaTable *table, Error *err);
MUST_USE bool kafka_partitions_find_ends(KafkaPartitions *partitions, KafkaClient *client,
                                         const KafkaTable *table, Error *err);
