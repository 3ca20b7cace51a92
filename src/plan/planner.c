#include "plan/planner.h"

#include "base/clock.h"
#include "plan/meaning.h"
#include "plan/physical.h"
#include "plan/prune.h"
#include "plan/time_rules.h"

static Binder start_binding(const Planner *planner) {
    return (Binder){.planner = planner,
                    .query_time_ms = planner->config->mode == RUNTIME_BATCH ? clock_epoch_ms() : 0,
                    .arena = planner->arena,
                    .current = catalog_current(planner->catalog),
                    .is_outermost = true,
                    .queries_bound = ARENA_NEW(planner->arena, size_t)};
}

static Graph *start_graph(const Planner *planner) {
    Graph *graph = ARENA_NEW(planner->arena, Graph);
    *graph = (Graph){.config = planner->config, .bounded = true};
    return graph;
}

static bool add_output(const Planner *planner, Output output, HashMap *twins, Graph *graph,
                       Error *err) {
    Arena *arena = planner->arena;
    const Relation *written = output.relation;
    output.meaning = meaning_add_names(written->meaning, &written->column_meanings);
    output.relation = relation_simplify(planner, written);
    TRY(time_rules_apply(planner, output.plan.uses_watermarks, &output.relation, err));
    output.relation = relation_prune_below(planner, output.relation);
    output.relation = relation_simplify(planner, output.relation);
    TRY(relation_check(planner, output.relation, err));
    graph->bounded &= relation_is_bounded(written);
    return physical_plan(arena, &output, twins, graph, err);
}

bool planner_plan_inserts(const Planner *planner, const AstInserts *inserts, const Graph **out,
                          Error *err) {
    Binder binder = start_binding(planner);
    Graph *graph = start_graph(planner);
    CLEANUP(hash_map_free) HashMap *twins = hash_map_new();
    for (size_t i = 0; i < inserts->count; i++) {
        Output output;
        TRY(bind_insert(&binder, &inserts->items[i], &output, err));
        TRY(add_output(planner, output, twins, graph, err));
    }
    *out = graph;
    return true;
}

bool planner_plan_query(const Planner *planner, const AstQuery *query, const SinkPlan *results,
                        const Graph **out, Error *err) {
    Binder binder = start_binding(planner);
    Graph *graph = start_graph(planner);
    Output output = {.span = query->span, .plan = *results};
    TRY(bind_query(&binder, query, &output.relation, err));
    output.schema = output.relation->schema;
    *out = graph;
    CLEANUP(hash_map_free) HashMap *twins = hash_map_new();
    return add_output(planner, output, twins, graph, err);
}

bool planner_describe(const Planner *planner, const CatalogTable *table, Schema *out, Error *err) {
    Binder binder = start_binding(planner);
    binder.describing = true;
    const Relation *relation;
    if (table->query)
        TRY(bind_view(&binder, table, &relation, err));
    else
        TRY(bind_scan(&binder, table, NULL, table->name.span, &relation, err));
    *out = relation->schema;
    return true;
}
