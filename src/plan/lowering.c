#include "plan/lowering.h"

#include "plan/explain.h"
#include "plan/meaning.h"
#include "state/key_group.h"

Node *relation_lower(const Lowering *self, const Relation *relation, const ColumnList *upsert_key) {
    return relation->class->lower(self, relation, upsert_key);
}

Node *lowering_new_node(const Lowering *self, const OperatorClass *class, const Schema *schema) {
    Node *node = ARENA_NEW(self->arena, Node);
    *node = (Node){.class = class, .schema = *schema, .parallelism = 1};
    return node;
}

Node *lowering_chain(const Lowering *self, const OperatorClass *class, const Node *input,
                     const Schema *schema) {
    Node *node = lowering_new_node(self, class, schema);
    ARRAY_PUSH(self->arena, &node->inputs, input);
    node->changelog = input->changelog;
    node->parallelism = input->parallelism;
    return node;
}

Node *lowering_convert(const Lowering *self, const OperatorClass *class, const Node *input,
                       ChangelogConfig config, Changelog changelog) {
    Node *node = lowering_chain(self, class, input, &input->schema);
    node->config = arena_copy(self->arena, &config, sizeof config);
    node->changelog = changelog;
    node->detail = explain_key(self->arena, &input->schema, &config.key);
    return node;
}

void lowering_distribute(Node *node, size_t parallelism, ColumnList key) {
    node->parallelism = MIN(parallelism, (size_t)KEY_GROUP_COUNT);
    node->distribution_key = key;
    if (parallelism > 1)
        node->distribution = DISTRIBUTION_HASH;
    else if (node->inputs.items[0]->parallelism > 1)
        node->distribution = DISTRIBUTION_GATHER;
}

void lowering_distribute_state(const Lowering *self, Node *node, ColumnList key) {
    lowering_distribute(node, key.count > 0 ? (size_t)self->config->parallelism : 1, key);
}

void lowering_distribute_pair(const Lowering *self, Node *node, ColumnList key,
                              ColumnList second_key) {
    lowering_distribute_state(self, node, key);
    node->second_key = second_key;
    if (node->distribution == DISTRIBUTION_FORWARD)
        node->distribution = DISTRIBUTION_GATHER;
}

void lowering_name_state(const Lowering *self, Node *node, uint64_t meaning) {
    node->state_meaning = meaning_add_number(meaning, self->owner);
    // Twins that are alike even in their INSERT, such as two scans in a UNION, are numbered.
    uint64_t both = meaning_add_number(node->state_meaning, self->query_meaning);
    Str key = {(const char *)&both, sizeof both};
    uint64_t *twins = hash_map_obtain(self->twins, key, both, sizeof *twins, NULL)->value;
    node->query_meaning = meaning_add_number(self->query_meaning, (*twins)++);
    node->state_id = meaning_add_number(node->state_meaning, node->query_meaning);
    ARRAY_PUSH(self->arena, &self->graph->stateful, node);
}

void lowering_keep_state(const Lowering *self, Node *node, uint64_t meaning, const char *detail) {
    lowering_name_state(self, node, meaning_add(meaning, str_from(node->class->name)));
    node->state_detail = str_from(detail);
    node->needs_whole_input = node->inputs.count > 0;
}

void lowering_note_growth(Node *node, const Relation *rows, int64_t ttl_ms) {
    node->state_ttl_ms = MAX(node->state_ttl_ms, ttl_ms);
    node->state_is_unbounded |= ttl_ms == 0 && !relation_is_bounded(rows);
}
