// The Kafka connectors of a build without librdkafka: their names are known, and refused.
#include "base/feature.h"
#include "runtime/pipeline_sink.h"

static const char doc[] = "This build leaves out the Kafka connectors.";
static const Option *const no_options[] = {NULL};

static bool refuse(Error *err) {
    return feature_refuse("the Kafka connectors", "kafka", err);
}

static bool plan_source(const TableUse *table, SourcePlan *out, Error *err) {
    return refuse(err);
}

static bool plan_sink(const TableUse *table, SinkPlan *out, Error *err) {
    return refuse(err);
}

static bool plan_pipeline_sink(const PipelineSinkUse *sink, SinkPlan *out, Error *err) {
    return refuse(err);
}

const Connector kafka_connector = {"kafka", doc, no_options, plan_source, plan_sink};
const Connector upsert_kafka_connector = {"upsert-kafka", doc, no_options, plan_source, plan_sink};
const PipelineSink kafka_pipeline_sink = {"kafka", doc, no_options, .plan = plan_pipeline_sink};
