#include "plan/meaning.h"

#include <inttypes.h>

uint64_t meaning_add_number(uint64_t meaning, uint64_t number) {
    uint64_t pair[] = {meaning, number};
    return hash_bytes((Str){(const char *)pair, sizeof pair});
}

uint64_t meaning_add(uint64_t meaning, Str text) {
    return meaning_add_number(meaning, hash_bytes(text));
}

static uint64_t add_field(uint64_t meaning, const Field *field) {
    CLEANUP(buffer_free) Buffer type = {0};
    type_format(&type, type_nullable(field->type));
    return meaning_add(meaning_add(meaning, field->name), buffer_str(&type));
}

uint64_t meaning_add_names(uint64_t meaning, const Schema *schema) {
    for (size_t i = 0; i < schema->count; i++)
        meaning = add_field(meaning, &schema->items[i]);
    return meaning;
}

// The session's time zone, if the expression's value may depend on it.
static const TimeZone *zone_used_by(const Expr *expr) {
    bool uses_zone = expr->type.id == TYPE_TIMESTAMP_LTZ || expr_is_call(expr, "FROM_UNIXTIME") ||
                     expr_is_call(expr, "UNIX_TIMESTAMP");
    for (size_t i = 0; i < expr->args.count; i++) {
        const TimeZone *zone = zone_used_by(expr->args.items[i]);
        if (zone)
            return zone;
        uses_zone |= expr->args.items[i]->type.id == TYPE_TIMESTAMP_LTZ;
    }
    return expr->kind == EXPR_CALL && uses_zone ? expr->time_zone : NULL;
}

static uint64_t add_expr(uint64_t meaning, const Expr *expr, const Schema *column_meanings) {
    if (!expr)
        return meaning;
    CLEANUP(buffer_free) Buffer text = {0};
    expr_format(&text, expr, column_meanings);
    const TimeZone *zone = zone_used_by(expr);
    if (zone)
        buffer_append_str(&text, time_zone_name(zone));
    return meaning_add(meaning, buffer_str(&text));
}

static void add_column(Arena *arena, Relation *relation, uint64_t meaning) {
    Type type = relation->schema.items[relation->column_meanings.count].type;
    ARRAY_PUSH(arena, &relation->column_meanings,
               (Field){str_format(arena, "%016" PRIx64, meaning), type});
}

static void inherit_columns(Arena *arena, Relation *relation, size_t count) {
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(arena, &relation->column_meanings,
                   relation_input(relation)->column_meanings.items[i]);
}

// For columns that only their position tells apart.
static void number_columns(Arena *arena, Relation *relation) {
    while (relation->column_meanings.count < relation->schema.count)
        add_column(arena, relation,
                   meaning_add_number(relation->meaning, relation->column_meanings.count));
}

static void assign_scan(Arena *arena, Relation *relation) {
    const SourcePlan *plan = &relation->scan.plan;
    relation->meaning = meaning_add(hash_bytes(str_from(plan->class->name)), plan->identity);
    size_t physical_count = relation->schema.count - plan->metadata.count;
    for (size_t i = 0; i < relation->schema.count; i++)
        add_column(
            arena, relation,
            add_field(relation->meaning + (i >= physical_count), &relation->schema.items[i]));
}

static void assign_values(Arena *arena, Relation *relation) {
    relation->meaning = meaning_add_number(hash_bytes(STR("values")), relation->values.count);
    for (size_t row = 0; row < relation->values.count; row++)
        for (size_t i = 0; i < relation->schema.count; i++)
            relation->meaning =
                add_expr(relation->meaning, relation->values.items[row].items[i], NULL);
    number_columns(arena, relation);
}

static void assign_calc(Arena *arena, Relation *relation) {
    const Relation *input = relation_input(relation);
    relation->meaning = add_expr(input->meaning, relation->calc.condition, &input->column_meanings);
    for (size_t i = 0; i < relation->schema.count; i++) {
        const Expr *expr = relation->calc.projections.items[i];
        if (expr->kind == EXPR_COLUMN)
            ARRAY_PUSH(arena, &relation->column_meanings,
                       (Field){input->column_meanings.items[expr->column].name, expr->type});
        else
            add_column(arena, relation, add_expr(0, expr, &input->column_meanings));
    }
}

static void assign_union(Arena *arena, Relation *relation) {
    relation->meaning = hash_bytes(STR("union"));
    for (size_t i = 0; i < relation->inputs.count; i++)
        relation->meaning =
            meaning_add_number(relation->meaning, relation->inputs.items[i]->meaning);
    for (size_t column = 0; column < relation->schema.count; column++) {
        uint64_t meaning = 0;
        for (size_t i = 0; i < relation->inputs.count; i++)
            meaning = add_field(meaning, &relation->inputs.items[i]->column_meanings.items[column]);
        add_column(arena, relation, meaning);
    }
}

static void assign_lookup(Arena *arena, Relation *relation) {
    const Relation *input = relation_input(relation);
    const LookupJoinConfig *config = &relation->lookup.config;
    uint64_t meaning = meaning_add(input->meaning, config->is_left ? STR("left") : STR("inner"));
    meaning =
        meaning_add_names(meaning_add(meaning, config->table.identity), &config->probe_schema);
    for (size_t i = 0; i < config->probes.count; i++)
        meaning = add_expr(meaning, config->probes.items[i], &input->column_meanings);
    inherit_columns(arena, relation, input->schema.count);
    for (size_t i = 0; i < config->outputs.count; i++)
        add_column(arena, relation,
                   add_expr(meaning, config->outputs.items[i], &config->request.schema));
    relation->meaning = add_expr(meaning, config->residual, &relation->column_meanings);
}

static void assign_aggregate(Arena *arena, Relation *relation) {
    const Relation *input = relation_input(relation);
    const AggregateConfig *config = &relation->aggregate;
    uint64_t meaning = meaning_add(input->meaning, STR("aggregate"));
    for (size_t i = 0; i < config->keys.count; i++)
        meaning = add_field(meaning, &input->column_meanings.items[i]);
    for (size_t i = 0; i < config->accumulators.count; i++) {
        const Accumulator *accumulator = &config->accumulators.items[i];
        meaning = meaning_add_number(meaning, accumulator->kind * 2 + accumulator->distinct);
        meaning = add_field(meaning, &input->column_meanings.items[accumulator->argument]);
    }
    relation->meaning = meaning;
    inherit_columns(arena, relation, config->keys.count);
    for (size_t i = 0; i < config->results.count; i++)
        add_column(arena, relation, add_expr(meaning, config->results.items[i], NULL));
}

void meaning_assign(Arena *arena, Relation *relation) {
    switch (relation->kind) {
    case RELATION_SCAN:
        assign_scan(arena, relation);
        break;
    case RELATION_VALUES:
        assign_values(arena, relation);
        break;
    case RELATION_CALC:
        assign_calc(arena, relation);
        break;
    case RELATION_WATERMARK:
        relation->meaning = relation_input(relation)->meaning;
        inherit_columns(arena, relation, relation->schema.count);
        break;
    case RELATION_UNION:
        assign_union(arena, relation);
        break;
    case RELATION_LOOKUP_JOIN:
        assign_lookup(arena, relation);
        break;
    case RELATION_AGGREGATE:
        assign_aggregate(arena, relation);
        break;
    }
}
