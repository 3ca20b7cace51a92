#include "audit/copies.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/hash_map.h"
#include "connectors/cdc/source.h"
#include "connectors/cdc/table_choice.h"
#include "connectors/db/drivers/postgres.h"
#include "connectors/db/drivers/sqlite.h"
#include "connectors/db/evolution.h"
#include "pipeline/router.h"

static void add_paths(Arena *arena, const Node *node, const Path *rest, Paths *out) {
    Path path = {0};
    ARRAY_PUSH(arena, &path, node);
    for (size_t i = 0; i < rest->count; i++)
        ARRAY_PUSH(arena, &path, rest->items[i]);
    if (node->inputs.count == 0)
        ARRAY_PUSH(arena, out, path);
    for (size_t i = 0; i < node->inputs.count; i++)
        add_paths(arena, node->inputs.items[i], &path, out);
}

Paths paths_of_graph(Arena *arena, const Graph *graph) {
    Paths paths = {0};
    for (size_t i = 0; i < graph->sinks.count; i++)
        add_paths(arena, graph->sinks.items[i], &(Path){0}, &paths);
    return paths;
}

static Str address_of(Arena *arena, const DbServer *server) {
    if (server->driver == &db_sqlite_driver)
        return ((const SqliteServer *)server)->path;
    if (server->driver == &db_mysql_driver) {
        const MysqlConfig *mysql = &((const MysqlServer *)server)->config;
        return str_format(arena, "%.*s:%" PRId64, STR_ARG(mysql->hostname), mysql->port);
    }
    const PostgresServer *postgres = (const PostgresServer *)server;
    return str_format(arena, "%.*s:%" PRId64 "/%.*s", STR_ARG(postgres->host), postgres->port,
                      STR_ARG(postgres->database));
}

// The same for two declarations of one table, whatever their accounts.
static Str place_of(Arena *arena, const DbDeclaration *table) {
    const DbDriver *driver = table->server->driver;
    bool is_public = driver == &db_postgres_driver && table->namespace.len == 0;
    Str place =
        str_format(arena, "%s\n%.*s\n%.*s", address_of(arena, table->server).data,
                   STR_ARG(is_public ? STR("public") : table->namespace), STR_ARG(table->name));
    for (size_t i = 0; driver != &db_mysql_driver && !table->version && i < place.len; i++)
        ((char *)place.data)[i] = (char)tolower((uint8_t)place.data[i]);
    return place;
}

static const DbDeclaration *declared_target(const Node *sink) {
    const DbSinkConfig *config = sink->class == &db_sink_class ? sink->config : NULL;
    return config && !config->pipeline ? &config->table : NULL;
}

StrList targets_of_graph(Arena *arena, const Graph *graph) {
    StrList places = {0};
    for (size_t i = 0; i < graph->sinks.count; i++)
        if (declared_target(graph->sinks.items[i]))
            ARRAY_PUSH(arena, &places, place_of(arena, declared_target(graph->sinks.items[i])));
    return places;
}

typedef struct {
    Arena *arena;
    HashMap *by_place;
    Copies *copies;
} Finder;

static Copy *copy_at(const Finder *self, Str place, Str label) {
    Copy **slot =
        hash_map_obtain(self->by_place, place, hash_bytes(place), sizeof(Copy *), NULL)->value;
    if (!*slot) {
        *slot = arena_copy(self->arena, &(Copy){label}, sizeof(Copy));
        ARRAY_PUSH(self->arena, self->copies, *slot);
    }
    return *slot;
}

static bool add_routed(const Finder *self, Inflow flow, TableName table, Error *err) {
    Arena *arena = self->arena;
    const RouterConfig *router = flow.path.items[flow.path.count - 2]->config;
    TargetNames targets;
    TRY(routes_follow(arena, &router->routes,
                      &(TableVersion){.namespace = table.database, .name = table.name}, &targets,
                      err));
    for (size_t i = 0; i < targets.count; i++) {
        TableVersion named = {.namespace = targets.items[i].namespace,
                              .name = targets.items[i].name};
        DbDeclaration declared;
        TRY(db_declare_version(arena, flow_sink(&flow)->config, &named, &declared, err));
        Copy *copy = copy_at(self, place_of(arena, &declared), table_version_name(arena, &named));
        if (copy->flows.count == 0)
            copy->routed = targets.items[i];
        if (copy->flows.count == 0 ||
            copy->flows.items[copy->flows.count - 1].path.items != flow.path.items)
            ARRAY_PUSH(arena, &copy->flows, flow);
        ARRAY_PUSH(arena, &copy->flows.items[copy->flows.count - 1].tables, table);
    }
    return true;
}

static bool add_flow(const Finder *self, Inflow flow, Error *err) {
    Arena *arena = self->arena;
    const Node *source = flow_source(&flow);
    const Node *sink = flow_sink(&flow);
    const DbDeclaration *declared = declared_target(sink);
    TableNames tables = {0};
    if (source->class == &cdc_source_class && sink->class == &db_sink_class) {
        flow.survey = cdc_survey_new(arena, source, flow.job);
        if (!cdc_survey_list(flow.survey, &tables, err) ||
            (tables.count == 0 && !tables_fail_none(source->config, err)))
            return WITH_CONTEXT(err, "%.*s", STR_ARG(source->name));
    }
    if (flow.survey && !declared) {
        for (size_t i = 0; i < tables.count; i++)
            TRY(add_routed(self, flow, tables.items[i], err));
        return true;
    }
    flow.tables = tables;
    Copy *copy = declared ? copy_at(self, place_of(arena, declared), declared->name)
                          : copy_at(self, (Str){(const char *)&sink, sizeof(Node *)},
                                    sink->name.len ? sink->name : STR("a SELECT"));
    ARRAY_PUSH(arena, &copy->flows, flow);
    return true;
}

bool copies_find(Arena *arena, const Graph *const *graphs, size_t count, Copies *out, Error *err) {
    CLEANUP(hash_map_free) HashMap *by_place = hash_map_new();
    *out = (Copies){0};
    Finder finder = {arena, by_place, out};
    for (size_t i = 0; i < count; i++) {
        Paths paths = paths_of_graph(arena, graphs[i]);
        for (size_t j = 0; j < paths.count; j++)
            TRY(add_flow(&finder, (Inflow){graphs[i]->config, paths.items[j]}, err));
    }
    return true;
}
