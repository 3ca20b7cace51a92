#include "plan/relations/unnest.h"

#include "plan/exprs.h"
#include "plan/lowering.h"
#include "plan/meaning.h"
#include "plan/prune.h"

static const UnnestConfig *unnest_of(const Relation *relation) {
    return relation->details;
}

static void assign_unnest(Arena *arena, Relation *relation) {
    const Relation *input = relation_input(relation);
    const UnnestConfig *config = unnest_of(relation);
    uint64_t meaning =
        meaning_add_number(meaning_add(input->meaning, STR("unnest")), config->keeps_empty);
    relation->meaning =
        meaning_add_field(meaning, &input->column_meanings.items[config->collection]);
    meaning_inherit_columns(arena, relation, input->schema.count);
    for (size_t i = input->schema.count; i < relation->schema.count; i++)
        meaning_give_column(arena, relation,
                            meaning_add_number(relation->meaning, i - input->schema.count));
}

static const Relation *filter_before_unnest(const Planner *planner, const Relation *relation,
                                            Exprs *conjuncts) {
    const Relation *input = relation_input(relation);
    Exprs before = conjuncts_take_within(planner->arena, conjuncts, 0, input->schema.count);
    return relation_with_input(planner->arena, relation, relation_filter(planner, input, before));
}

static const Relation *prune_unnest(const Planner *planner, const Relation *relation,
                                    const ColumnList *wanted) {
    Arena *arena = planner->arena;
    const Relation *input = relation_input(relation);
    ColumnList passed = {0};
    ARRAY_PUSH(arena, &passed, unnest_of(relation)->collection);
    for (size_t i = 0; i < wanted->count && wanted->items[i] < input->schema.count; i++)
        columns_add(arena, &(ColumnList){&wanted->items[i], 1}, &passed);
    ColumnList kept = {0};
    columns_add(arena, &passed, &kept);
    for (size_t column = input->schema.count; column < relation->schema.count; column++)
        ARRAY_PUSH(arena, &kept, column);
    Relation *unnest = prune_copy(planner, relation, &kept);
    unnest->inputs = relation_list(arena, relation_prune(planner, input, &passed));
    column_list_find(&passed, unnest_of(relation)->collection,
                     &((UnnestConfig *)unnest->details)->collection);
    return prune_extra(planner, unnest, &kept, wanted);
}

static Node *lower_unnest(const Lowering *self, const Relation *relation,
                          const ColumnList *upsert_key) {
    const Node *input = relation_lower(self, relation_input(relation), NULL);
    Node *node = lowering_chain(self, &unnest_class, input, &relation->schema);
    node->config = relation->details;
    node->detail = input->schema.items[unnest_of(relation)->collection].name;
    return node;
}

static const RelationClass unnest_relation = {
    .details_size = sizeof(UnnestConfig),
    .passes_columns = true,
    .assign_meaning = assign_unnest,
    .take_filter = filter_before_unnest,
    .prune = prune_unnest,
    .lower = lower_unnest,
};

static Schema element_columns(Arena *arena, Type collection) {
    Schema columns = {0};
    if (collection.id == TYPE_MAP) {
        ARRAY_PUSH(arena, &columns, (Field){STR("KEY"), collection.fields[0].type});
        ARRAY_PUSH(arena, &columns, (Field){STR("VALUE"), collection.fields[1].type});
    } else if (collection.id == TYPE_ARRAY && collection.fields[0].type.id != TYPE_ROW) {
        ARRAY_PUSH(arena, &columns, (Field){STR("EXPR$0"), collection.fields[0].type});
    } else if (collection.id == TYPE_ARRAY) {
        Type row = collection.fields[0].type;
        for (size_t i = 0; i < row.field_count; i++) {
            ARRAY_PUSH(arena, &columns, row.fields[i]);
            columns.items[i].type.not_null &= row.not_null;
        }
    }
    return columns;
}

const Relation *relation_unnest(Arena *arena, const Relation *input, UnnestConfig config) {
    Schema added = element_columns(arena, input->schema.items[config.collection].type);
    if (config.with_ordinality)
        ARRAY_PUSH(arena, &added, (Field){STR("ORDINALITY"), type_not_null(type_of(TYPE_INT))});
    for (size_t i = 0; i < added.count; i++)
        added.items[i].type.not_null &= !config.keeps_empty;
    return relation_new(arena, (Relation){.class = &unnest_relation,
                                          .details = &config,
                                          .name = STR("UNNEST"),
                                          .inputs = relation_list(arena, input),
                                          .schema = schema_concat(arena, input->schema, added)});
}
