#include "plan/relations/values.h"

#include "plan/explain.h"
#include "plan/exprs.h"
#include "plan/lowering.h"
#include "plan/meaning.h"
#include "plan/prune.h"

static void assign_values(Arena *arena, Relation *relation) {
    relation->meaning = meaning_add_number(hash_bytes(STR("values")), values_of(relation)->count);
    for (size_t row = 0; row < values_of(relation)->count; row++)
        for (size_t i = 0; i < relation->schema.count; i++)
            relation->meaning =
                meaning_add_expr(relation->meaning, values_of(relation)->items[row].items[i], NULL);
    meaning_number_columns(arena, relation);
}

static const Relation *prune_values(const Planner *self, const Relation *relation,
                                    const ColumnList *wanted) {
    Relation *values = prune_copy(self, relation, wanted);
    ValuesConfig *rows = values->details;
    *rows = (ValuesConfig){0};
    for (size_t row = 0; row < values_of(relation)->count; row++)
        ARRAY_PUSH(self->arena, rows,
                   exprs_select(self->arena, &values_of(relation)->items[row], wanted));
    return values;
}

static Node *lower_values(const Lowering *self, const Relation *relation,
                          const ColumnList *upsert_key) {
    Node *node = lowering_new_node(self, &values_class, &relation->schema);
    node->config = values_of(relation);
    node->name = STR("VALUES");
    node->detail = str_format(self->arena, "%zu row%s", values_of(relation)->count,
                              values_of(relation)->count == 1 ? "" : "s");
    ColumnList all = column_list_range(self->arena, relation->schema.count);
    lowering_keep_state(self, node, meaning_add_columns(relation->meaning, relation, &all),
                        "its position");
    return node;
}

void relation_become_values(Arena *arena, Relation *relation, ValuesConfig rows) {
    relation->class = &values_relation;
    relation->inputs = (Relations){0};
    relation->details = arena_copy(arena, &rows, sizeof rows);
}

const RelationClass values_relation = {
    .details_size = sizeof(ValuesConfig),
    .assign_meaning = assign_values,
    .prune = prune_values,
    .lower = lower_values,
};
