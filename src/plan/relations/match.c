#include "plan/relations/match.h"

#include <inttypes.h>

#include "plan/lowering.h"
#include "plan/meaning.h"

static const MatchConfig *config_of(const Relation *relation) {
    return relation->details;
}

static Str describe_pattern(Arena *arena, const Pattern *pattern) {
    CLEANUP(buffer_free) Buffer text = {0};
    for (size_t i = 0; i < pattern->variables.count; i++) {
        const AstPatternTerm *term = &pattern->variables.items[i];
        buffer_printf(&text, "%s%.*s", i ? " " : "", STR_ARG(term->variable.text));
        if (term->most == NO_LIMIT)
            buffer_printf(&text, "{%" PRId64 ",}", term->least);
        else if (term->least != 1 || term->most != 1)
            buffer_printf(&text, "{%" PRId64 ",%" PRId64 "}", term->least, term->most);
        if (term->reluctant)
            buffer_append_char(&text, '?');
    }
    if (pattern->within_ms > 0)
        buffer_printf(&text, " WITHIN %" PRId64 " ms", pattern->within_ms);
    return str_copy(arena, buffer_str(&text));
}

static uint64_t meaning_add_match_expr(uint64_t meaning, const MatchConfig *config,
                                       const MatchExpr *expr) {
    for (const MatchTerm *term = expr->terms.items; term < expr->terms.items + expr->terms.count;
         term++) {
        const uint64_t parts[] = {term->kind, term->variable, (uint64_t)term->offset, term->column};
        meaning = meaning_add(meaning, (Str){(const char *)parts, sizeof parts});
        if (term->kind != TERM_AGGREGATE)
            continue;
        const MatchAggregate *aggregate = &config->aggregates.items[term->aggregate];
        for (size_t i = 0; i < aggregate->arguments.count; i++)
            meaning = meaning_add_expr(meaning, aggregate->arguments.items[i], NULL);
        meaning = meaning_add_expr(meaning, aggregate->totals.results.items[0],
                                   &aggregate->totals.schema);
    }
    return meaning_add_expr(meaning_add_number(meaning, expr->terms.count), expr->expr, NULL);
}

static void assign_match(Arena *arena, Relation *relation) {
    const Relation *input = relation_input(relation);
    const MatchConfig *config = config_of(relation);
    uint64_t meaning = meaning_add(input->meaning, describe_pattern(arena, &config->pattern));
    meaning = meaning_add_names(meaning, &input->column_meanings);
    meaning =
        meaning_add_columns(meaning_add_number(meaning, config->time), input, &config->partition);
    meaning = meaning_add_sort_keys(meaning, input, &config->ties);
    meaning = meaning_add_number(meaning_add_number(meaning, config->pattern.skip),
                                 config->pattern.skip_variable);
    for (size_t i = 0; i < config->conditions.count; i++)
        meaning = meaning_add_match_expr(meaning, config, &config->conditions.items[i]);
    relation->meaning = meaning;
    relation->column_meanings = schema_select(arena, &input->column_meanings, &config->partition);
    for (size_t i = 0; i < config->measures.count; i++)
        meaning_give_column(arena, relation,
                            meaning_add_match_expr(meaning, config, &config->measures.items[i]));
}

static TimeAttribute match_time(const Relation *relation, size_t column) {
    const MatchConfig *config = config_of(relation);
    if (column < config->partition.count)
        return (TimeAttribute){TIME_NONE};
    const MatchExpr *measure = &config->measures.items[column - config->partition.count];
    if (expr_is_call(measure->expr, "PROCTIME"))
        return (TimeAttribute){TIME_CLOCK};
    bool is_row_time =
        measure->expr->kind == EXPR_COLUMN && measure->terms.items[0].kind == TERM_TIME;
    return (TimeAttribute){is_row_time ? TIME_EVENT : TIME_NONE};
}

static bool settle_match(const Planner *planner, Relation *copy, const Relation **out, Error *err) {
    const Relation *input = relation_input(copy);
    if (relation_updates(input, planner->config))
        return FAIL_AT(err, copy->span, "MATCH_RECOGNIZE needs an input that only inserts rows");
    return planner->config->mode == RUNTIME_BATCH ||
           relation_require_time(input, config_of(copy)->time, "the ORDER BY of MATCH_RECOGNIZE",
                                 copy->span, err);
}

static WatermarkUse match_watermark_use(const Relation *relation) {
    return config_of(relation)->by_clock ? WATERMARKS_UNUSED : WATERMARKS_AWAITED;
}

static Node *lower_match(const Lowering *self, const Relation *relation,
                         const ColumnList *upsert_key) {
    const MatchConfig *config = config_of(relation);
    const Relation *input = relation_input(relation);
    Node *node =
        lowering_chain(self, &match_class, relation_lower(self, input, NULL), &relation->schema);
    node->config = config;
    node->name = relation->name;
    node->detail = describe_pattern(self->arena, &config->pattern);
    lowering_distribute_state(self, node, config->partition);
    lowering_keep_state(self, node, relation->meaning, "the rows of unfinished matches");
    if (config->pattern.within_ms == 0)
        lowering_note_growth(node, input, 0);
    return node;
}

const RelationClass match_relation = {
    .details_size = sizeof(MatchConfig),
    .assign_meaning = assign_match,
    .time_attribute = match_time,
    .settle_time = settle_match,
    .watermark_use = match_watermark_use,
    .lower = lower_match,
};
