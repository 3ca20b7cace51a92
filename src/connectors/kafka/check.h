// check.h: what `millrace check` asks of Kafka. It creates no topic and commits nothing.
#pragma once

#include "connectors/kafka/table.h"

void kafka_check_source(Operator *source, Checkup *checkup);
void kafka_check_sink(Operator *sink, Checkup *checkup);

void kafka_check_writing(Operator *sink, const KafkaProperties *properties,
                         const KafkaDelivery *delivery, StrList topics, Checkup *checkup);
