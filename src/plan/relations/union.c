#include "plan/relations/union.h"

#include "operators/union.h"
#include "plan/explain.h"
#include "plan/exprs.h"
#include "plan/lowering.h"
#include "plan/meaning.h"
#include "plan/prune.h"
#include "plan/relations/values.h"

static void assign_union(Arena *arena, Relation *relation) {
    relation->meaning = hash_bytes(STR("union"));
    for (size_t i = 0; i < relation->inputs.count; i++)
        relation->meaning =
            meaning_add_number(relation->meaning, relation->inputs.items[i]->meaning);
    for (size_t column = 0; column < relation->schema.count; column++) {
        uint64_t meaning = 0;
        for (size_t i = 0; i < relation->inputs.count; i++)
            meaning = meaning_add_field(meaning,
                                        &relation->inputs.items[i]->column_meanings.items[column]);
        meaning_give_column(arena, relation, meaning);
    }
}

// A thread for each branch would be a waste.
static const Relation *gather_values(const Planner *planner, Relation *all) {
    ValuesConfig rows = {0};
    for (size_t i = 0; i < all->inputs.count; i++) {
        const Relation *branch = all->inputs.items[i];
        if (branch->class != &values_relation)
            return all;
        for (size_t row = 0; row < values_of(branch)->count; row++)
            ARRAY_PUSH(planner->arena, &rows, values_of(branch)->items[row]);
    }
    relation_become_values(planner->arena, all, rows);
    return all;
}

static const Relation *prune_union(const Planner *self, const Relation *relation,
                                   const ColumnList *wanted) {
    Relation *all = prune_copy(self, relation, wanted);
    all->inputs = (Relations){0};
    for (size_t i = 0; i < relation->inputs.count; i++)
        ARRAY_PUSH(self->arena, &all->inputs,
                   relation_prune(self, relation->inputs.items[i], wanted));
    return all;
}

static Node *lower_union(const Lowering *self, const Relation *relation,
                         const ColumnList *upsert_key) {
    Node *node = lowering_new_node(self, &union_class, &relation->schema);
    node->distribution = DISTRIBUTION_GATHER;
    for (size_t i = 0; i < relation->inputs.count; i++) {
        const Node *input = relation_lower(self, relation->inputs.items[i], NULL);
        ARRAY_PUSH(self->arena, &node->inputs, input);
        if (input->changelog != CHANGELOG_APPEND)
            node->changelog = CHANGELOG_RETRACT;
    }
    return node;
}

const RelationClass union_relation = {
    .passes_columns = true,
    .assign_meaning = assign_union,
    .simplify = gather_values,
    .prune = prune_union,
    .lower = lower_union,
};
