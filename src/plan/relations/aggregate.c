#include "plan/relations/aggregate.h"

#include "plan/explain.h"
#include "plan/exprs.h"
#include "plan/lowering.h"
#include "plan/meaning.h"
#include "plan/prune.h"

static void assign_aggregate(Arena *arena, Relation *relation) {
    const Relation *input = relation_input(relation);
    const AggregateConfig *config = aggregate_of(relation);
    uint64_t meaning = meaning_add(input->meaning, STR("aggregate"));
    for (size_t i = 0; i < config->keys.count; i++)
        meaning = meaning_add_field(meaning, &input->column_meanings.items[i]);
    for (size_t i = 0; i < config->accumulators.count; i++) {
        const Accumulator *accumulator = &config->accumulators.items[i];
        meaning = meaning_add_number(meaning, accumulator->kind * 2 + accumulator->distinct);
        meaning = meaning_add_field(meaning, &input->column_meanings.items[accumulator->argument]);
    }
    relation->meaning = meaning;
    meaning_inherit_columns(arena, relation, config->keys.count);
    for (size_t i = 0; i < config->results.count; i++)
        meaning_give_column(arena, relation,
                            meaning_add_expr(meaning, config->results.items[i], NULL));
}

static bool aggregate_updates(const Relation *relation, const JobConfig *config) {
    return config->mode == RUNTIME_STREAMING &&
           (aggregate_of(relation)->results.count > 0 ||
            relation_updates(relation_input(relation), config));
}

static bool aggregate_has_key(Arena *arena, const Relation *relation, const ColumnList *columns) {
    return column_list_covers(columns, &aggregate_of(relation)->keys);
}

static bool aggregate_can_upsert(Arena *arena, const Relation *relation, const ColumnList *key) {
    return aggregate_has_key(arena, relation, key) &&
           columns_all_below(key, aggregate_of(relation)->keys.count);
}

static Node *lower_aggregate(const Lowering *self, const Relation *relation,
                             const ColumnList *upsert_key) {
    const Node *input = relation_lower(self, relation_input(relation), NULL);
    Node *node = lowering_chain(self, &aggregate_class, input, &relation->schema);
    node->config = aggregate_of(relation);
    node->name = relation->name;
    node->detail = explain_columns(self->arena, &aggregate_of(relation)->totals);
    node->changelog = upsert_key ? CHANGELOG_UPSERT : CHANGELOG_RETRACT;
    if (!relation_updates(relation, self->config))
        node->changelog = CHANGELOG_APPEND;
    lowering_distribute_state(self, node, aggregate_of(relation)->keys);

    bool input_retracts = input->changelog != CHANGELOG_APPEND;
    bool keeps_values = false;
    for (size_t i = 0; i < aggregate_of(relation)->accumulators.count; i++)
        keeps_values |= accumulator_keeps_values(&aggregate_of(relation)->accumulators.items[i],
                                                 input_retracts);
    uint64_t variant = self->config->mode * 2 + input_retracts;
    lowering_keep_state(self, node, meaning_add_number(relation->meaning, variant),
                        keeps_values ? "the totals and the distinct values of each group"
                                     : "the totals of each group");
    return node;
}

// Pruning leaves it the results that nobody reads, so that its state does not depend on what does.
const RelationClass aggregate_relation = {
    .details_size = sizeof(AggregateConfig),
    .assign_meaning = assign_aggregate,
    .updates = aggregate_updates,
    .has_key = aggregate_has_key,
    .can_upsert = aggregate_can_upsert,
    .lower = lower_aggregate,
};
