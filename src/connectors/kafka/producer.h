// producer.h: sends records, and waits for the brokers to have them.
#pragma once

#include "base/hash_map.h"
#include "connectors/kafka/client.h"
#include "connectors/kafka/record.h"

// All zero is a closed one.
typedef struct {
    KafkaClient client;
    HashMap *topics; // From a name to the library's handle.
} KafkaProducer;

// `transactional_id` may be empty.
MUST_USE bool kafka_producer_open(KafkaProducer *producer, Operator *owner,
                                  const KafkaProperties *properties, Str transactional_id,
                                  Error *err);
void kafka_producer_close(KafkaProducer *producer);

MUST_USE bool kafka_producer_connect(KafkaProducer *producer, Error *err);
// Waits until the topic exists. A broker that may do so creates it.
MUST_USE bool kafka_producer_meet(KafkaProducer *producer, Str topic, Error *err);
// Copies the record, and waits only for room in the buffer.
MUST_USE bool kafka_producer_send(KafkaProducer *producer, const KafkaRecord *record, Error *err);
MUST_USE bool kafka_producer_flush(KafkaProducer *producer, Error *err);
