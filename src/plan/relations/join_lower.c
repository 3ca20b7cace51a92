// A join's node. Keys that are not plain columns are first computed, as further columns.
#include "plan/explain.h"
#include "plan/exprs.h"
#include "plan/lowering.h"
#include "plan/meaning.h"
#include "plan/relations/aggregate.h"
#include "plan/relations/calc.h"
#include "plan/relations/join.h"

// Where it only matters whether there is a match, a row's twins would be so much wasted work.
static const Relation *without_twins(Arena *arena, const Relation *rows, int64_t ttl_ms) {
    ColumnList all = column_list_range(arena, rows->schema.count);
    if (relation_has_key(arena, rows, &all) ||
        relation_repeating_columns(arena, rows).count < all.count)
        return rows;
    if (all.count == 0) { // In batch mode, grouping by nothing would make a row out of none.
        const Expr *constant = expr_null(arena, type_of(TYPE_BOOLEAN));
        rows = relation_extend(arena, rows, &(Exprs){&constant, 1});
    }
    return relation_distinct(arena, rows, ttl_ms);
}

static const Relation *prepare_side(const Lowering *self, const Relation *relation, size_t side,
                                    const Exprs *keys, JoinSideConfig *config) {
    const Join *join = join_of(relation);
    const Relation *input = relation->inputs.items[side];
    *config = join_type_emits(join->type, side);
    config->ttl_ms = join->ttl_ms[side];
    if (side == RIGHT_SIDE && !join_type_emits_pairs(join->type))
        input = without_twins(self->arena, input, config->ttl_ms);
    config->keys = relation_provide_columns(self->arena, &input, keys);
    if (relation_updates(input, self->config))
        config->identity = relation_repeating_columns(self->arena, input);
    return input;
}

static Str explain_join(Arena *arena, const Relation *relation) {
    static const char *const types[] = {"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "MARK"};
    const Join *join = join_of(relation);
    if (join->conjuncts.count == 0)
        return str_from(types[join->type]);
    Schema both = schema_concat(arena, relation->inputs.items[LEFT_SIDE]->schema,
                                relation->inputs.items[RIGHT_SIDE]->schema);
    return str_format(arena, "%s ON %s", types[join->type],
                      explain_expr(arena, conjuncts_join(arena, join->conjuncts), &both).data);
}

// Where the columns of the two inputs, and then the mark, are once the keys have been added.
static ColumnList place_columns(Arena *arena, const Relation *relation, const Node *node) {
    ColumnList places = {0};
    size_t start = 0;
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < relation->inputs.items[side]->schema.count; i++)
            ARRAY_PUSH(arena, &places, start + i);
        start += node->inputs.items[side]->schema.count;
    }
    ARRAY_PUSH(arena, &places, start);
    return places;
}

static void fit_columns(Arena *arena, const Relation *relation, const Node *node, Exprs residual,
                        JoinConfig *config) {
    ColumnList places = place_columns(arena, relation, node);
    for (size_t i = 0; i < relation->schema.count; i++)
        ARRAY_PUSH(arena, &config->outputs, places.items[i]);
    if (join_of(relation)->type == JOIN_TYPE_MARK)
        config->outputs.items[config->outputs.count - 1] = places.items[places.count - 1];
    Schema both = schema_concat(arena, node->inputs.items[LEFT_SIDE]->schema,
                                node->inputs.items[RIGHT_SIDE]->schema);
    Exprs moved = {0};
    for (size_t i = 0; i + 1 < places.count; i++)
        ARRAY_PUSH(arena, &moved,
                   expr_column(arena, places.items[i], both.items[places.items[i]].type));
    config->residual = conjuncts_join(arena, exprs_substitute(arena, &residual, &moved));
    expr_list_columns(arena, config->residual, &config->residual_columns);
}

Node *join_lower(const Lowering *self, const Relation *relation, const ColumnList *upsert_key) {
    Arena *arena = self->arena;
    const Join *join = join_of(relation);
    JoinKeys keys = join_keys(arena, relation);
    JoinConfig *config = ARENA_NEW(arena, JoinConfig);
    *config = (JoinConfig){.null_safe_keys = keys.null_safe_keys,
                           .emits_pairs = join_type_emits_pairs(join->type),
                           .waits_for_end = join_waits_for_end(relation, self->config)};
    Node *node = lowering_new_node(self, &join_class, &relation->schema);
    uint64_t meaning = meaning_add_number(relation->meaning, config->waits_for_end);
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        const Relation *input =
            prepare_side(self, relation, side, &keys.keys[side], &config->sides[side]);
        const Node *lowered = relation_lower(self, input, NULL);
        ARRAY_PUSH(arena, &node->inputs, lowered);
        meaning = meaning_add_names(meaning_add_number(meaning, lowered->changelog),
                                    &input->column_meanings);
    }
    fit_columns(arena, relation, node, keys.residual, config);
    node->config = config;
    node->detail = explain_join(arena, relation);
    node->changelog =
        relation_updates(relation, self->config) ? CHANGELOG_RETRACT : CHANGELOG_APPEND;
    lowering_distribute_pair(self, node, config->sides[LEFT_SIDE].keys,
                             config->sides[RIGHT_SIDE].keys);
    lowering_keep_state(self, node, meaning, "the rows of both sides");
    for (size_t side = 0; side < SIDE_COUNT; side++)
        lowering_note_growth(node, relation->inputs.items[side], join->ttl_ms[side]);
    return node;
}
