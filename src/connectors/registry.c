#include "connectors/registry.h"

#include "base/suggest.h"

extern const Connector blackhole_connector;
extern const Connector datagen_connector;
extern const Connector filesystem_connector;
extern const Connector hologres_connector;
extern const Connector jdbc_connector;
extern const Connector kafka_connector;
extern const Connector mysql_connector;
extern const Connector mysql_cdc_connector;
extern const Connector polardbx_cdc_connector;
extern const Connector print_connector;
extern const Connector upsert_kafka_connector;

const Connector *const connectors[] = {
    &blackhole_connector,    &datagen_connector, &filesystem_connector,   &hologres_connector,
    &jdbc_connector,         &kafka_connector,   &mysql_connector,        &mysql_cdc_connector,
    &polardbx_cdc_connector, &print_connector,   &upsert_kafka_connector, NULL,
};

extern const PipelineSink hologres_pipeline_sink;
extern const PipelineSink jdbc_pipeline_sink;
extern const PipelineSink kafka_pipeline_sink;
extern const PipelineSink mysql_pipeline_sink;
extern const PipelineSink postgres_pipeline_sink;
extern const PipelineSink sqlite_pipeline_sink;
extern const PipelineSource mysql_pipeline_source;
extern const PipelineSink values_pipeline_sink;

const PipelineSource *const pipeline_sources[] = {
    &mysql_pipeline_source,
    NULL,
};

const PipelineSink *const pipeline_sinks[] = {
    &hologres_pipeline_sink, &jdbc_pipeline_sink,   &kafka_pipeline_sink,  &mysql_pipeline_sink,
    &postgres_pipeline_sink, &sqlite_pipeline_sink, &values_pipeline_sink, NULL,
};

// Looks for one name among those that it is offered.
typedef struct {
    const Setting *wanted;
    Suggestion suggestion;
    Buffer offered;
} Search;

static void search_close(Search *search) {
    buffer_free(&search->offered);
}

static bool search_accepts(Search *search, const char *name) {
    search->suggestion.given = search->wanted->value;
    suggestion_offer(&search->suggestion, str_from(name));
    buffer_printf(&search->offered, "%s%s", search->offered.len ? ", " : "", name);
    return str_is(search->wanted->value, name);
}

static bool search_fail(Search *search, const char *noun, Error *err) {
    Str shown = search->wanted->secret ? STR("******") : search->wanted->value;
    error_set(err, search->wanted->span, "unknown %s \"%.*s\"", noun, STR_ARG(shown));
    if (!suggestion_hint(&search->suggestion, err))
        error_hint(err, "The %ss are %s.", noun, buffer_c_string(&search->offered));
    return false;
}

bool connector_find(const Setting *name, const Connector **out, Error *err) {
    CLEANUP(search_close) Search search = {name};
    for (size_t i = 0; (*out = connectors[i]); i++)
        if (search_accepts(&search, (*out)->name))
            return true;
    return search_fail(&search, "connector", err);
}

bool pipeline_source_find(const Setting *type, const PipelineSource **out, Error *err) {
    CLEANUP(search_close) Search search = {type};
    for (size_t i = 0; (*out = pipeline_sources[i]); i++)
        if (search_accepts(&search, (*out)->name))
            return true;
    return search_fail(&search, "type", err);
}

bool pipeline_sink_find(const Setting *type, const PipelineSink **out, Error *err) {
    CLEANUP(search_close) Search search = {type};
    for (size_t i = 0; (*out = pipeline_sinks[i]); i++)
        if (search_accepts(&search, (*out)->name))
            return true;
    return search_fail(&search, "type", err);
}
