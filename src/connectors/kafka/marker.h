// marker.h: exactly-once. librdkafka cannot resume a transaction after a crash, so each epoch log
// is written in one of its own, once its checkpoint is durable. The transaction also commits an
// offset, for a group that is named like the transactions and that nobody joins. The note on that
// offset names the log, so a restart can tell whether it was written.
#pragma once

#include "connectors/kafka/producer.h"
#include "runtime/backlog.h"

typedef struct {
    KafkaProducer *producer;
    Backlog *backlog; // Its marker's namespace is the topic that the offset is for.
    Str id;
    int64_t renewal_due_ms;
} KafkaMarker;

// Fences off earlier runs, and aborts what they left open. Then drops the restored logs that have
// been written; or fails, if the marker is not one that the backlog could have left.
MUST_USE bool kafka_marker_resume(KafkaMarker *marker, Error *err);
// Gives a backlog its first marker.
MUST_USE bool kafka_marker_place(KafkaMarker *marker, Str topic, Error *err);
// Kafka forgets an offset after a week, so an idle sink must call this now and then.
MUST_USE bool kafka_marker_renew(KafkaMarker *marker, Error *err);
// Writes the oldest sealed log in a transaction, by having `send` visit its blocks.
MUST_USE bool kafka_marker_apply(KafkaMarker *marker, BlockVisitor send, void *context, Error *err);
