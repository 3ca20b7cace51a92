#include "plan/relations/over.h"

#include "plan/explain.h"
#include "plan/exprs.h"
#include "plan/lowering.h"
#include "plan/meaning.h"
#include "plan/prune.h"
#include "plan/relations/aggregate.h"
#include "plan/relations/rank.h"

// Once it is settled, its input is that of the operator.
typedef struct {
    OverConfig config;
    bool follows_time;
} Over;

const char *over_function_name(OverFunction function) {
    static const char *const names[] = {"an aggregate", "ROW_NUMBER", "RANK",
                                        "DENSE_RANK",   "LAG",        "LEAD",
                                        "PERCENT_RANK", "CUME_DIST",  "NTILE"};
    return names[function];
}

static const Over *over_of(const Relation *relation) {
    return relation->details;
}

static size_t passed_count(const Relation *relation) {
    return relation->schema.count - over_of(relation)->config.calls.count;
}

static TimeAttribute over_time(const Relation *relation, size_t column) {
    const Over *over = over_of(relation);
    if (column >= passed_count(relation))
        return (TimeAttribute){TIME_NONE};
    TimeAttribute passed =
        relation_time_attribute(relation_input(relation), over->config.argument_count + column);
    return over->follows_time ? time_attribute_without_window(passed)
                              : time_attribute_without_watermark(passed);
}

static bool over_updates(const Relation *relation, const JobConfig *config) {
    return config->mode == RUNTIME_STREAMING && !over_of(relation)->follows_time;
}

// It takes back the very rows that it emitted.
static bool over_column_repeats(const Relation *relation, size_t column) {
    return true;
}

static WatermarkUse over_watermark_use(const Relation *relation) {
    const Over *over = over_of(relation);
    return over->follows_time && !over->config.by_clock ? WATERMARKS_AWAITED : WATERMARKS_UNUSED;
}

static const Relation *prune_over(const Planner *planner, const Relation *relation,
                                  const ColumnList *wanted) {
    Arena *arena = planner->arena;
    size_t argument_count = over_of(relation)->config.argument_count;
    ColumnList used = column_list_range(arena, argument_count);
    ColumnList kept = {0};
    for (size_t column = 0; column < relation->schema.count; column++) {
        bool is_passed = column < passed_count(relation);
        if (is_passed && !column_list_find(wanted, column, NULL))
            continue;
        ARRAY_PUSH(arena, &kept, column);
        if (is_passed)
            ARRAY_PUSH(arena, &used, argument_count + column);
    }
    Relation *over = prune_copy(planner, relation, &kept);
    over->inputs = relation_list(arena, relation_prune(planner, relation_input(relation), &used));
    return prune_extra(planner, over, &kept, wanted);
}

static Str explain_over(Arena *arena, const Relation *relation) {
    const OverConfig *config = &over_of(relation)->config;
    const Schema *input = &relation_input(relation)->schema;
    Schema calls = {relation->schema.items + passed_count(relation), config->calls.count};
    ColumnList sorted = sort_keys_columns(arena, &config->order);
    Schema order = schema_select(arena, input, &sorted);
    return str_format(arena, "%s%s%s", explain_columns(arena, &calls).data,
                      order.count > 0 ? " by " : "", explain_columns(arena, &order).data);
}

static Node *lower_over(const Lowering *self, const Relation *relation,
                        const ColumnList *upsert_key) {
    const Over *over = over_of(relation);
    const Relation *input = relation_input(relation);
    OverConfig *config = arena_copy(self->arena, &over->config, sizeof *config);
    bool input_retracts = relation_updates(input, self->config);
    if (input_retracts)
        config->identity = relation_repeating_columns(self->arena, input);
    Node *node = lowering_chain(self, over->follows_time ? &time_over_class : &partition_over_class,
                                relation_lower(self, input, NULL), &relation->schema);
    node->config = config;
    node->name = relation->name;
    node->detail = explain_over(self->arena, relation);
    node->changelog = over_updates(relation, self->config) ? CHANGELOG_RETRACT : CHANGELOG_APPEND;
    lowering_distribute_state(self, node, config->partition);
    uint64_t meaning =
        meaning_add_number(relation->meaning, self->config->mode * 2U + input_retracts);
    lowering_keep_state(self, node, meaning_add_names(meaning, &input->column_meanings),
                        over->follows_time ? "the frame of each partition" : "every row");
    bool empties = config->is_range && !config->start.is_unbounded;
    if (!over->follows_time || (config->partition.count > 0 && !empties))
        lowering_note_growth(node, input, self->config->state_ttl_ms);
    return node;
}

// It keeps the meaning of the calls that it replaces.
static const RelationClass over_relation = {
    .details_size = sizeof(Over),
    .updates = over_updates,
    .column_repeats = over_column_repeats,
    .time_attribute = over_time,
    .watermark_use = over_watermark_use,
    .prune = prune_over,
    .lower = lower_over,
};

static uint64_t meaning_add_bound(uint64_t meaning, const OverBound *bound) {
    meaning = meaning_add_number(meaning, bound->kind * 2U + bound->is_unbounded);
    return meaning_add_number(meaning_add_number(meaning, (uint64_t)bound->distance), bound->limit);
}

static void assign_over_calls(Arena *arena, Relation *relation) {
    const Relation *input = relation_input(relation);
    const OverCalls *calls = relation->details;
    const OverConfig *config = &calls->config;
    const Relation *fed = aggregation_feed(
        &(Aggregation){calls->aggregation.arguments, calls->aggregation.inputs}, input);
    uint64_t meaning =
        meaning_add_names(meaning_add(input->meaning, STR("over")), &fed->column_meanings);
    meaning = meaning_add_columns(meaning, fed, &config->partition);
    meaning = meaning_add_sort_keys(meaning, fed, &config->order);
    meaning = meaning_add_number(meaning, config->is_range);
    meaning = meaning_add_bound(meaning_add_bound(meaning, &config->start), &config->end);
    meaning = meaning_add_totals(meaning, &calls->aggregation.totals, fed);
    for (size_t i = 0; i < config->calls.count; i++) {
        const OverCall *call = &config->calls.items[i];
        const size_t parts[] = {call->function, call->value, call->fallback, call->distance};
        for (size_t part = 0; part < COUNT_OF(parts); part++)
            meaning = meaning_add_number(meaning, parts[part]);
        if (call->function == OVER_AGGREGATE)
            meaning = meaning_add_expr(meaning,
                                       calls->aggregation.totals.results.items[call->result], NULL);
    }
    relation->meaning = meaning;
    meaning_inherit_columns(arena, relation, input->schema.count);
    meaning_number_columns(arena, relation);
}

static bool refuse_looking_ahead(const OverConfig *config, Span span, Error *err) {
    const char *culprit = config->end.kind == BOUND_FOLLOWING ? "a frame with FOLLOWING" : NULL;
    for (size_t i = 0; i < config->calls.count; i++)
        if (config->calls.items[i].function >= OVER_LEAD)
            culprit = over_function_name(config->calls.items[i].function);
    if (!culprit)
        return true;
    error_set(err, span, "on a stream, %s would need rows that have not come yet", culprit);
    return WITH_HINT(err, "For a bounded input, set execution.runtime-mode to batch.");
}

static bool can_follow_time(const Planner *planner, const OverCalls *calls, const Relation *fed) {
    const OverConfig *config = &calls->config;
    if (config->order.count != 1 || config->order.items[0].descending ||
        config->end.kind != BOUND_CURRENT_ROW || (config->is_range && !calls->has_fixed_range) ||
        relation_updates(fed, planner->config))
        return false;
    for (size_t i = 0; i < config->calls.count; i++)
        if (config->calls.items[i].function == OVER_LAG && config->calls.items[i].constant < 0)
            return false;
    TimeKind kind = relation_time_attribute(fed, config->order.items[0].column).kind;
    return kind == TIME_EVENT || kind == TIME_CLOCK;
}

static bool refuse_unrepeated_keys(const Planner *planner, const OverConfig *config,
                                   const Relation *fed, Span span, Error *err) {
    ColumnList keys = sort_keys_columns(planner->arena, &config->order);
    columns_add(planner->arena, &config->partition, &keys);
    for (size_t i = 0; relation_updates(fed, planner->config) && i < keys.count; i++)
        if (!relation_column_repeats(fed, keys.items[i]))
            return FAIL_AT(
                err, span,
                "OVER cannot find a row that is updated by its %.*s, which differs each time",
                STR_ARG(fed->schema.items[keys.items[i]].name));
    return true;
}

static bool settle_over(const Planner *planner, Relation *copy, const Relation **out, Error *err) {
    Arena *arena = planner->arena;
    OverCalls *calls = copy->details;
    const Relation *input = relation_input(copy);
    Over over = {calls->config};
    over.config.argument_count = calls->aggregation.inputs.count;
    calls->aggregation.inputs =
        exprs_concat(arena, calls->aggregation.inputs, schema_columns(arena, &input->schema));
    const Relation *fed = aggregation_feed(&calls->aggregation, input);
    over.config.totals = calls->aggregation.totals;
    if (planner->config->mode == RUNTIME_STREAMING) {
        TRY(refuse_looking_ahead(&over.config, copy->span, err));
        over.follows_time = can_follow_time(planner, calls, fed);
    }
    over.config.by_clock =
        over.follows_time &&
        relation_time_attribute(fed, over.config.order.items[0].column).kind == TIME_CLOCK;
    const SortKeys *order = &over.config.order;
    over.config.newer_first =
        ends_in_proctime(fed, order) && order->items[order->count - 1].descending;
    TRY(refuse_unrepeated_keys(planner, &over.config, fed, copy->span, err));
    copy->class = &over_relation;
    copy->details = arena_copy(arena, &over, sizeof over);
    copy->inputs = relation_list(arena, fed);
    *out = copy;
    return true;
}

const RelationClass over_calls_relation = {
    .details_size = sizeof(OverCalls),
    .passes_columns = true,
    .assign_meaning = assign_over_calls,
    .settle_time = settle_over,
};

const Relation *relation_over(Arena *arena, const Relation *input, OverCalls calls, Span span) {
    return relation_new(arena,
                        (Relation){.class = &over_calls_relation,
                                   .details = &calls,
                                   .name = STR("OVER"),
                                   .span = span,
                                   .inputs = relation_list(arena, input),
                                   .schema = schema_concat(arena, input->schema, calls.results)});
}

bool over_from_rank(const Planner *planner, const Relation *rank, const Relation **out,
                    Error *err) {
    static const OverFunction functions[] = {[RANK_ROW_NUMBER] = OVER_ROW_NUMBER,
                                             [RANK_WITH_GAPS] = OVER_RANK,
                                             [RANK_DENSE] = OVER_DENSE_RANK};
    Arena *arena = planner->arena;
    const RankConfig *ranking = &rank_of(rank)->config;
    const Relation *input = relation_input(rank);
    ColumnList keys = sort_keys_columns(arena, &ranking->order);
    columns_add(arena, &ranking->partition, &keys);
    Exprs columns = schema_columns(arena, &input->schema);
    OverCalls calls = {
        .aggregation = aggregation_start((ExprBinder){.arena = arena}),
        .config = {.partition = column_list_positions(arena, &keys, &ranking->partition),
                   .order = sort_keys_renumber(arena, &ranking->order, &keys),
                   .start = {BOUND_PRECEDING, .is_unbounded = true},
                   .end = {BOUND_CURRENT_ROW}}};
    calls.aggregation.inputs = exprs_select(arena, &columns, &keys);
    ARRAY_PUSH(arena, &calls.config.calls, (OverCall){functions[ranking->kind]});
    ARRAY_PUSH(arena, &calls.results,
               (Field){rank->name, rank->schema.items[input->schema.count].type});
    const Relation *over = relation_over(arena, input, calls, rank->span);
    return settle_over(planner, relation_copy(arena, over, over->inputs), out, err);
}
