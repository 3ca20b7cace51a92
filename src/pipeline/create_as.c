#include "catalog/catalog.h"
#include "pipeline/create_as_parts.h"

typedef struct {
    const Planner *planner;
    Catalog *catalog;
    bool adds_tables;
    AstInserts inserts;
    ARRAY(Pipeline) pipelines;
    CreatingJob *job;
} Planning;

bool create_as_add_options(const Planner *planner, const Settings *written, const LivePlace *place,
                           Settings *options, Error *err) {
    for (size_t i = 0; i < written->count; i++) {
        Setting option = written->items[i];
        TRY(variables_expand(planner->arena, planner->variables, &option, err));
        if (!str_is(option.key, "connector"))
            settings_put(planner->arena, options, option);
        else if (!str_is(option.value, live_place_type(place)))
            return FAIL_AT(err, option.span, "a table of catalog \"%s\" has the connector \"%s\"",
                           place->home.catalog.data, live_place_type(place));
    }
    return true;
}

static bool check_new(const Statement *create, const LivePlace *target, Error *err) {
    bool exists = false;
    if (!create->conditional)
        TRY(live_place_exists(target, &exists, err));
    if (!exists)
        return true;
    error_set(err, target->span, "%s \"%s\" already exists", object_kind_name(create->object),
              create->name.items[create->name.count - 1].text.data);
    return WITH_HINT(err, "Add IF NOT EXISTS, which a job also needs in order to resume.");
}

static bool fail_not_live(const AstNames *name, const char *wanted, Error *err) {
    error_set(err, ast_names_span(name), "CREATE DATABASE AS needs a database of %s", wanted);
    return WITH_HINT(err, "Make one with CREATE CATALOG, and name the database as catalog.name.");
}

static bool add_insert(Planning *self, const Statement *create, const LivePlace *target,
                       Error *err) {
    const CatalogTable *table;
    AstInsert insert;
    TRY(create_as_insert(self->planner, create, target, &table, &insert, err));
    ARRAY_PUSH(self->planner->arena, &self->inserts, insert);
    if (table)
        catalog_stage_table(self->catalog, table);
    if (table && !target->type)
        ARRAY_PUSH(self->planner->arena, &self->job->tables, table);
    return true;
}

static bool add_create(Planning *self, const Statement *create, Error *err) {
    Arena *arena = self->planner->arena;
    LivePlace target = {0};
    LivePlace source = {0};
    if (!create->temporary)
        TRY(live_place_find(self->catalog, arena, create->object, &create->name, &target, err));
    if (!create->query)
        TRY(live_place_find(self->catalog, arena, create->object, &create->copy.source, &source,
                            err));
    bool follows_log = source.type && strcmp(live_place_type(&source), "mysql") == 0;
    if (create->object == OBJECT_DATABASE && !target.type)
        return fail_not_live(&create->name, "a hologres, jdbc or mysql catalog to write", err);
    if (create->object == OBJECT_DATABASE && !follows_log)
        return fail_not_live(&create->copy.source, "a mysql catalog to read", err);
    if (target.type)
        TRY(check_new(create, &target, err));
    if (!follows_log || !target.type)
        return add_insert(self, create, &target, err);

    Pipeline pipeline;
    TRY(create_as_pipeline(self->planner, create, &source, &target, self->adds_tables, &pipeline,
                           err));
    ARRAY_PUSH(arena, &self->pipelines, pipeline);
    if (create->object == OBJECT_DATABASE)
        ARRAY_PUSH(arena, &self->job->databases, target);
    return true;
}

static bool plan(Planning *self, const Statement *job, Error *err) {
    Arena *arena = self->planner->arena;
    for (size_t i = 0; i < job->inserts.count; i++)
        ARRAY_PUSH(arena, &self->inserts, job->inserts.items[i]);
    for (size_t i = 0; i < job->creates.count; i++)
        if (!add_create(self, job->creates.items[i], err))
            return WITH_SPAN(err, ast_names_span(&job->creates.items[i]->name));
    const Graph *of_inserts;
    TRY(planner_plan_inserts(self->planner, &self->inserts, &of_inserts, err));
    Graph *graph = arena_copy(arena, of_inserts, sizeof *graph);
    for (size_t i = 0; i < self->pipelines.count; i++)
        TRY(pipeline_plan(arena, &self->pipelines.items[i], graph, err));
    self->job->graph = graph;
    return true;
}

bool create_as_plan(const Planner *planner, Catalog *catalog, const Statement *job,
                    bool adds_tables, CreatingJob *out, Error *err) {
    *out = (CreatingJob){0};
    bool is_planned = plan(&(Planning){planner, catalog, adds_tables, .job = out}, job, err);
    catalog_unstage_tables(catalog);
    return is_planned;
}
