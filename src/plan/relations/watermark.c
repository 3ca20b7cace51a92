#include "plan/relations/watermark.h"

#include "operators/watermark.h"
#include "plan/explain.h"
#include "plan/exprs.h"
#include "plan/lowering.h"
#include "plan/meaning.h"
#include "plan/prune.h"

static void assign_watermark(Arena *arena, Relation *relation) {
    relation->meaning = relation_input(relation)->meaning;
    meaning_inherit_columns(arena, relation, relation->schema.count);
}

static bool watermark_has_key(Arena *arena, const Relation *relation, const ColumnList *columns) {
    return relation_has_key(arena, relation_input(relation), columns);
}

static const Relation *prune_watermark(const Planner *self, const Relation *relation,
                                       const ColumnList *wanted) {
    ColumnList kept = {0};
    expr_list_columns(self->arena, watermark_of(relation)->expression, &kept);
    columns_add(self->arena, wanted, &kept);
    Relation *marked = prune_copy(self, relation, &kept);
    marked->inputs =
        relation_list(self->arena, relation_prune(self, relation_input(relation), &kept));
    ((Watermark *)marked->details)->expression =
        expr_renumber(self->arena, watermark_of(relation)->expression, &relation->schema, &kept);
    return prune_extra(self, marked, &kept, wanted);
}

static Node *lower_watermark(const Lowering *self, const Relation *relation,
                             const ColumnList *upsert_key) {
    const Node *input = relation_lower(self, relation_input(relation), NULL);
    Node *node = lowering_chain(self, &watermark_class, input, &relation->schema);
    node->config = watermark_of(relation)->expression;
    node->detail = explain_expr(self->arena, watermark_of(relation)->expression, &relation->schema);
    return node;
}

// It cannot upsert: it would compute its expression for deletes, which lack the columns.
const RelationClass watermark_relation = {
    .details_size = sizeof(Watermark),
    .passes_columns = true,
    .assign_meaning = assign_watermark,
    .has_key = watermark_has_key,
    .prune = prune_watermark,
    .lower = lower_watermark,
};
