#include "plan/prune.h"

#include "plan/relations/calc.h"

Relation *prune_copy(const Planner *planner, const Relation *relation, const ColumnList *kept) {
    Relation *copy = relation_copy(planner->arena, relation, relation->inputs);
    copy->schema = schema_select(planner->arena, &relation->schema, kept);
    copy->column_meanings = schema_select(planner->arena, &relation->column_meanings, kept);
    return copy;
}

const Relation *prune_extra(const Planner *planner, const Relation *relation,
                            const ColumnList *kept, const ColumnList *wanted) {
    ColumnList positions = column_list_positions(planner->arena, kept, wanted);
    return relation_project(planner->arena, relation, &positions);
}

const Relation *relation_prune(const Planner *planner, const Relation *relation,
                               const ColumnList *wanted) {
    if (relation->class->prune)
        return relation->class->prune(planner, relation, wanted);
    Relations inputs = {0};
    for (size_t i = 0; i < relation->inputs.count; i++)
        ARRAY_PUSH(planner->arena, &inputs,
                   relation_prune_below(planner, relation->inputs.items[i]));
    return relation_project(planner->arena, relation_copy(planner->arena, relation, inputs),
                            wanted);
}

const Relation *relation_prune_below(const Planner *planner, const Relation *relation) {
    ColumnList all = column_list_range(planner->arena, relation->schema.count);
    return relation_prune(planner, relation, &all);
}
