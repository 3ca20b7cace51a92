// key_store.h: Java's stores of certificates, as settings for librdkafka. As in Java, a store's
// kind is told from its contents.
#pragma once

#include "connectors/kafka/properties.h"

// Reads the files, and adds to `native`.
MUST_USE bool kafka_stores_load(Arena *arena, const KafkaProperties *properties, Settings *native,
                                Error *err);
