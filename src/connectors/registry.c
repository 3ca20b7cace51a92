#include "connectors/registry.h"

#include "base/suggest.h"

extern const Connector blackhole_connector;
extern const Connector datagen_connector;
extern const Connector filesystem_connector;
extern const Connector hologres_connector;
extern const Connector jdbc_connector;
extern const Connector mysql_connector;
extern const Connector mysql_cdc_connector;
extern const Connector print_connector;

const Connector *const connectors[] = {
    &blackhole_connector, &datagen_connector, &filesystem_connector,
    &hologres_connector,  &jdbc_connector,    &mysql_connector,
    &mysql_cdc_connector, &print_connector,   NULL,
};

bool connector_find(const Setting *name, const Connector **out, Error *err) {
    Suggestion suggestion = {.given = name->value};
    for (const Connector *const *connector = connectors; *connector; connector++) {
        if (str_is(name->value, (*connector)->name)) {
            *out = *connector;
            return true;
        }
        suggestion_offer(&suggestion, str_from((*connector)->name));
    }
    error_set(err, name->span, "unknown connector \"%.*s\"", STR_ARG(name->value));
    if (suggestion_hint(&suggestion, err))
        return false;
    CLEANUP(buffer_free) Buffer names = {0};
    for (const Connector *const *connector = connectors; *connector; connector++)
        buffer_printf(&names, "%s%s", names.len ? ", " : "", (*connector)->name);
    return WITH_HINT(err, "The connectors are %s.", buffer_c_string(&names));
}
