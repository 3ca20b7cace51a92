// writer.h: what a table's sink and a pipeline's share: taking records, and delivering them as the
// guarantee asks. Changes that replay might not bring again wait in the epoch log for their
// checkpoint, as they do in a database sink; under exactly-once, all records do.
#pragma once

#include "connectors/kafka/marker.h"

typedef enum { KAFKA_AT_LEAST_ONCE, KAFKA_NO_GUARANTEE, KAFKA_EXACTLY_ONCE } KafkaGuarantee;

typedef struct {
    KafkaGuarantee guarantee;
    Str id_prefix;
    int64_t buffer_rows; // Unless 0, only the last record of each key is written.
    int64_t buffer_interval_ms;
} KafkaDelivery;

extern const Option kafka_delivery_options[];

MUST_USE bool kafka_delivery_check(const KafkaDelivery *delivery, const JobConfig *job, Error *err);

// The first member of a sink's own struct.
typedef struct {
    Operator base;
    const KafkaDelivery *delivery;
    Arena *arena;
    KafkaProducer producer;
    Backlog backlog;
    KafkaMarker marker;

    HashMap *held; // From a topic and a key to its last record, packed.
    bool holds_unrepeatable;
    Buffer block; // Records for the log.
    bool block_is_repeatable;
    int64_t due_ms; // When what is held or logged should go on; 0 if nothing waits.
    Buffer scratch;
} KafkaWriter;

// `topic` is empty unless all records go to it.
MUST_USE bool kafka_writer_open(KafkaWriter *writer, const KafkaProperties *properties,
                                const KafkaDelivery *delivery, Str topic, Error *err);
// Whether Kafka could take the record. An error is the row's own.
MUST_USE bool kafka_writer_check(const KafkaWriter *writer, const KafkaRecord *record, Error *err);
// `repeatable` is false if a crash could leave the record standing with nothing to correct it.
MUST_USE bool kafka_writer_add(KafkaWriter *writer, const KafkaRecord *record, bool repeatable,
                               Error *err);

// The sink's callbacks.
MUST_USE bool kafka_writer_restore(Operator *self, ByteReader *state, Error *err);
MUST_USE bool kafka_writer_wake(Operator *self, Error *err);
MUST_USE bool kafka_writer_snapshot(Operator *self, uint64_t epoch, Buffer *out, Error *err);
MUST_USE bool kafka_writer_commit(Operator *self, uint64_t epoch, Error *err);
void kafka_writer_close(Operator *self);
