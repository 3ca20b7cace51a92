#include "plan/physical.h"

#include "operators/calc.h"
#include "operators/changelog.h"
#include "operators/constraints.h"
#include "operators/union.h"
#include "operators/watermark.h"
#include "plan/explain.h"
#include "plan/exprs.h"
#include "plan/keys.h"
#include "plan/meaning.h"
#include "state/key_group.h"

typedef struct {
    Arena *arena;
    const JobConfig *config;
    uint64_t owner; // The sink. Each INSERT has its own state, so a new one starts from nothing.
    uint64_t query_meaning;
    Graph *graph;
    HashMap *twins;
} Lowering;

// `upsert_key` is NULL unless the consumer takes upserts, on those columns.
static Node *lower(const Lowering *self, const Relation *relation, const ColumnList *upsert_key);

static void name_state(const Lowering *self, Node *node, uint64_t meaning) {
    node->state_meaning = meaning_add_number(meaning, self->owner);
    // Twins that are alike even in their INSERT, such as two scans in a UNION, are numbered.
    uint64_t both = meaning_add_number(node->state_meaning, self->query_meaning);
    Str key = {(const char *)&both, sizeof both};
    uint64_t *twins = hash_map_obtain(self->twins, key, both, sizeof *twins, NULL)->value;
    node->query_meaning = meaning_add_number(self->query_meaning, (*twins)++);
    node->state_id = meaning_add_number(node->state_meaning, node->query_meaning);
    ARRAY_PUSH(self->arena, &self->graph->stateful, node);
}

static void keep_state(const Lowering *self, Node *node, uint64_t meaning, const char *detail) {
    name_state(self, node, meaning_add(meaning, str_from(node->class->name)));
    node->state_detail = str_from(detail);
    node->needs_whole_input = node->inputs.count > 0;
}

// For state whose layout depends on which columns are left after pruning.
static uint64_t add_layout(const Lowering *self, uint64_t meaning, const Relation *relation,
                           const ColumnList *columns) {
    Schema meanings = schema_select(self->arena, &relation->column_meanings, columns);
    return meaning_add_names(meaning_add_number(meaning, columns->count), &meanings);
}

static Node *new_node(const Lowering *self, const OperatorClass *class, const Schema *schema) {
    Node *node = ARENA_NEW(self->arena, Node);
    *node = (Node){.class = class, .schema = *schema, .parallelism = 1};
    return node;
}

// In the same task as its input.
static Node *chain(const Lowering *self, const OperatorClass *class, const Node *input,
                   const Schema *schema) {
    Node *node = new_node(self, class, schema);
    ARRAY_PUSH(self->arena, &node->inputs, input);
    node->changelog = input->changelog;
    node->parallelism = input->parallelism;
    return node;
}

static void distribute(Node *node, size_t parallelism, ColumnList key) {
    node->parallelism = MIN(parallelism, (size_t)KEY_GROUP_COUNT);
    node->distribution_key = key;
    if (parallelism > 1)
        node->distribution = DISTRIBUTION_HASH;
    else if (node->inputs.items[0]->parallelism > 1)
        node->distribution = DISTRIBUTION_GATHER;
}

static void distribute_state(const Lowering *self, Node *node, ColumnList key) {
    distribute(node, key.count > 0 ? (size_t)self->config->parallelism : 1, key);
}

static Node *convert(const Lowering *self, const OperatorClass *class, const Node *input,
                     ChangelogConfig config, Changelog changelog) {
    Node *node = chain(self, class, input, &input->schema);
    node->config = arena_copy(self->arena, &config, sizeof config);
    node->changelog = changelog;
    node->detail = explain_key(self->arena, &input->schema, &config.key);
    return node;
}

static Node *normalize(const Lowering *self, const Relation *relation, const Node *source) {
    const Scan *scan = &relation->scan;
    ChangelogConfig config = {
        .key = column_list_positions(self->arena, &scan->projection, &scan->primary_key)};
    Node *upserts = convert(self, &upsert_class, source, config, CHANGELOG_UPSERT);
    Node *node = convert(self, &normalizer_class, upserts, config, CHANGELOG_RETRACT);
    node->name = str_format(self->arena, "the normalizer of %s", relation->name.data);
    ColumnList all = column_list_range(self->arena, relation->schema.count);
    uint64_t meaning = add_layout(self, relation->meaning, relation, &config.key);
    keep_state(self, node, add_layout(self, meaning, relation, &all), "the row of each key");
    return node;
}

static Node *lower_scan(const Lowering *self, const Relation *relation,
                        const ColumnList *upsert_key) {
    const Scan *scan = &relation->scan;
    Node *node = new_node(self, scan->plan.class, &relation->schema);
    node->config = scan->plan.config;
    node->name = relation->name;
    node->detail = explain_columns(self->arena, &relation->schema);
    node->changelog = scan->plan.changelog;
    node->projection = scan->projection;
    keep_state(self, node, relation->meaning, "its position");
    if (upsert_key && node->changelog != CHANGELOG_APPEND)
        return convert(self, &upsert_class, node, (ChangelogConfig){.key = *upsert_key},
                       CHANGELOG_UPSERT);
    return scan_needs_normalizing(scan, self->config) ? normalize(self, relation, node) : node;
}

static Node *lower_values(const Lowering *self, const Relation *relation) {
    Node *node = new_node(self, &values_class, &relation->schema);
    node->config = &relation->values;
    node->name = STR("VALUES");
    node->detail = str_format(self->arena, "%zu row%s", relation->values.count,
                              relation->values.count == 1 ? "" : "s");
    ColumnList all = column_list_range(self->arena, relation->schema.count);
    keep_state(self, node, add_layout(self, relation->meaning, relation, &all), "its position");
    return node;
}

static Node *lower_calc(const Lowering *self, const Relation *relation,
                        const ColumnList *upsert_key) {
    CalcConfig config = {relation->calc.condition, relation->calc.projections};
    ColumnList input_key;
    if (upsert_key) {
        config.upsert_key = *upsert_key;
        calc_input_columns(self->arena, &relation->calc, upsert_key, &input_key);
    }
    const Node *input = lower(self, relation_input(relation), upsert_key ? &input_key : NULL);
    Node *node = chain(self, &calc_class, input, &relation->schema);
    node->config = arena_copy(self->arena, &config, sizeof config);
    node->detail = explain_calc(self->arena, relation);
    return node;
}

static Node *lower_watermark(const Lowering *self, const Relation *relation) {
    const Node *input = lower(self, relation_input(relation), NULL);
    Node *node = chain(self, &watermark_class, input, &relation->schema);
    node->config = relation->watermark;
    node->detail = explain_expr(self->arena, relation->watermark, &relation->schema);
    return node;
}

static Node *lower_union(const Lowering *self, const Relation *relation) {
    Node *node = new_node(self, &union_class, &relation->schema);
    node->distribution = DISTRIBUTION_GATHER;
    for (size_t i = 0; i < relation->inputs.count; i++) {
        const Node *input = lower(self, relation->inputs.items[i], NULL);
        ARRAY_PUSH(self->arena, &node->inputs, input);
        if (input->changelog != CHANGELOG_APPEND)
            node->changelog = CHANGELOG_RETRACT;
    }
    return node;
}

static void remember_matches(const Lowering *self, const Relation *relation,
                             LookupJoinConfig *config, Node *node) {
    const Relation *input = relation_input(relation);
    // With the probes' columns, rows whose declared key repeats, as in shards, still match right.
    config->identity = relation_identity(self->arena, input);
    for (size_t i = 0; i < config->probes.count; i++)
        expr_list_columns(self->arena, config->probes.items[i], &config->identity);
    ColumnList outputs = {0};
    for (size_t column = input->schema.count; column < relation->schema.count; column++)
        ARRAY_PUSH(self->arena, &outputs, column);
    uint64_t meaning = add_layout(self, relation->meaning, relation, &config->identity);
    keep_state(self, node, add_layout(self, meaning, relation, &outputs),
               "what each row was joined to");
}

// It has one instance, so one cache; its queries are what runs in parallel.
static Node *lower_lookup(const Lowering *self, const Relation *relation,
                          const ColumnList *upsert_key) {
    const Node *input = lower(self, relation_input(relation), upsert_key);
    Node *node = chain(self, &lookup_join_class, input, &relation->schema);
    LookupJoinConfig *config = arena_copy(self->arena, &relation->lookup.config, sizeof *config);
    node->config = config;
    node->name = relation->name;
    node->detail = explain_lookup(self->arena, relation);
    distribute(node, 1, (ColumnList){0});
    if (node->changelog == CHANGELOG_RETRACT)
        remember_matches(self, relation, config, node);
    return node;
}

static Node *lower_aggregate(const Lowering *self, const Relation *relation,
                             const ColumnList *upsert_key) {
    const Node *input = lower(self, relation_input(relation), NULL);
    Node *node = chain(self, &aggregate_class, input, &relation->schema);
    node->config = &relation->aggregate;
    node->name = relation->name;
    node->detail = explain_columns(self->arena, &relation->aggregate.totals);
    node->changelog = upsert_key ? CHANGELOG_UPSERT : CHANGELOG_RETRACT;
    if (!relation_updates(relation, self->config))
        node->changelog = CHANGELOG_APPEND;
    distribute_state(self, node, relation->aggregate.keys);

    bool input_retracts = input->changelog != CHANGELOG_APPEND;
    bool keeps_values = false;
    for (size_t i = 0; i < relation->aggregate.accumulators.count; i++)
        keeps_values |=
            accumulator_keeps_values(&relation->aggregate.accumulators.items[i], input_retracts);
    uint64_t variant = self->config->mode * 2 + input_retracts;
    keep_state(self, node, meaning_add_number(relation->meaning, variant),
               keeps_values ? "the totals and the distinct values of each group"
                            : "the totals of each group");
    return node;
}

static Node *lower(const Lowering *self, const Relation *relation, const ColumnList *upsert_key) {
    switch (relation->kind) {
    case RELATION_SCAN:
        return lower_scan(self, relation, upsert_key);
    case RELATION_VALUES:
        return lower_values(self, relation);
    case RELATION_CALC:
        return lower_calc(self, relation, upsert_key);
    case RELATION_WATERMARK:
        return lower_watermark(self, relation);
    case RELATION_UNION:
        return lower_union(self, relation);
    case RELATION_LOOKUP_JOIN:
        return lower_lookup(self, relation, upsert_key);
    case RELATION_AGGREGATE:
        return lower_aggregate(self, relation, upsert_key);
    }
    UNREACHABLE();
}

static Node *check_constraints(const Lowering *self, const Output *output, Node *input) {
    bool any_applies = false;
    for (size_t i = 0; output->is_table && i < output->schema.count; i++)
        any_applies |= constraints_apply_to(output->schema.items[i].type, self->config);
    if (!any_applies)
        return input;
    Node *node = chain(self, &constraints_class, input, &output->schema);
    node->config = arena_copy(self->arena, &output->primary_key, sizeof output->primary_key);
    node->name = output->name;
    return node;
}

static Node *materialize(const Lowering *self, const Output *output, const Node *input) {
    const Relation *relation = output->relation;
    ChangelogConfig config = {output->primary_key, relation_identity(self->arena, relation)};
    Node *node = convert(self, &materializer_class, input, config, CHANGELOG_UPSERT);
    node->name = str_format(self->arena, "the materializer before %s", output->name.data);
    distribute_state(self, node, config.key);
    ColumnList all = column_list_range(self->arena, relation->schema.count);
    uint64_t meaning = add_layout(self, relation->meaning, relation, &config.key);
    meaning = add_layout(self, meaning, relation, &config.identity);
    keep_state(self, node, add_layout(self, meaning, relation, &all), "the live rows of each key");
    return node;
}

static Node *lower_for_sink(const Lowering *self, const Output *output) {
    const Relation *relation = output->relation;
    const ColumnList *key = &output->primary_key;
    UpsertMaterialize setting = self->config->upsert_materialize;
    bool upserts =
        output->plan.accepts == CHANGELOG_UPSERT && relation_updates(relation, self->config);
    bool materializes =
        upserts && setting != MATERIALIZE_NONE &&
        (setting == MATERIALIZE_FORCE || !relation_has_key(self->arena, relation, key));
    bool is_direct = upserts && !materializes && !output->plan.needs_old_keys &&
                     relation_can_upsert(self->arena, relation, key);
    Node *node = check_constraints(self, output, lower(self, relation, is_direct ? key : NULL));
    return materializes ? materialize(self, output, node) : node;
}

static const Relation *first_to_update(const Relation *relation, const JobConfig *config) {
    for (size_t i = 0; i < relation->inputs.count; i++)
        if (relation_updates(relation->inputs.items[i], config))
            return first_to_update(relation->inputs.items[i], config);
    return relation;
}

static bool refuse_updates(const Output *output, const JobConfig *config, Error *err) {
    if (output->plan.accepts != CHANGELOG_APPEND || !relation_updates(output->relation, config))
        return true;
    error_set(err, output->span, "%s takes only inserts, but %s updates and deletes rows",
              output->name.data, first_to_update(output->relation, config)->name.data);
    return WITH_HINT(err, "A database table takes updates once it is declared with a PRIMARY KEY, "
                          "and a file with a format such as debezium-json.");
}

bool physical_plan(Arena *arena, const Output *output, HashMap *twins, Graph *graph, Error *err) {
    TRY(refuse_updates(output, graph->config, err));
    const SinkPlan *plan = &output->plan;
    uint64_t owner = meaning_add(hash_bytes(str_from(plan->class->name)), plan->identity);
    const Lowering self = {arena, graph->config, owner, output->meaning, graph, twins};
    const Node *input = lower_for_sink(&self, output);
    Node *sink = chain(&self, plan->class, input, &output->schema);
    sink->config = plan->config;
    sink->name = output->name;
    name_state(&self, sink, meaning_add_names(owner, &output->schema));
    if (plan->parallelism > 0) {
        // Without a key, only one instance can keep a retraction behind its row.
        bool can_spread = output->primary_key.count > 0 || input->changelog == CHANGELOG_APPEND;
        distribute(sink, can_spread ? plan->parallelism : 1, output->primary_key);
    }
    ARRAY_PUSH(arena, &graph->sinks, sink);
    graph->fingerprint += sink->state_id; // A sum, since the order of a set does not matter.
    return true;
}
