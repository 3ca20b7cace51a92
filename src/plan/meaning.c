#include "plan/meaning.h"

#include <inttypes.h>

uint64_t meaning_add_number(uint64_t meaning, uint64_t number) {
    uint64_t pair[] = {meaning, number};
    return hash_bytes((Str){(const char *)pair, sizeof pair});
}

uint64_t meaning_add(uint64_t meaning, Str text) {
    return meaning_add_number(meaning, hash_bytes(text));
}

uint64_t meaning_add_field(uint64_t meaning, const Field *field) {
    CLEANUP(buffer_free) Buffer type = {0};
    type_format(&type, type_nullable(field->type));
    return meaning_add(meaning_add(meaning, field->name), buffer_str(&type));
}

uint64_t meaning_add_names(uint64_t meaning, const Schema *schema) {
    for (size_t i = 0; i < schema->count; i++)
        meaning = meaning_add_field(meaning, &schema->items[i]);
    return meaning;
}

uint64_t meaning_add_columns(uint64_t meaning, const Relation *relation,
                             const ColumnList *columns) {
    meaning = meaning_add_number(meaning, columns->count);
    for (size_t i = 0; i < columns->count; i++)
        meaning = meaning_add_field(meaning, &relation->column_meanings.items[columns->items[i]]);
    return meaning;
}

uint64_t meaning_add_sort_keys(uint64_t meaning, const Relation *relation, const SortKeys *keys) {
    for (const SortKey *key = keys->items; key < keys->items + keys->count; key++) {
        meaning = meaning_add_field(meaning, &relation->column_meanings.items[key->column]);
        meaning = meaning_add_number(meaning, key->descending * 2U + key->nulls_last);
    }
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

uint64_t meaning_add_expr(uint64_t meaning, const Expr *expr, const Schema *column_meanings) {
    if (!expr)
        return meaning;
    CLEANUP(buffer_free) Buffer text = {0};
    expr_format(&text, expr, column_meanings);
    const TimeZone *zone = zone_used_by(expr);
    if (zone)
        buffer_append_str(&text, time_zone_name(zone));
    return meaning_add(meaning, buffer_str(&text));
}

void meaning_give_column(Arena *arena, Relation *relation, uint64_t meaning) {
    Type type = relation->schema.items[relation->column_meanings.count].type;
    ARRAY_PUSH(arena, &relation->column_meanings,
               (Field){str_format(arena, "%016" PRIx64, meaning), type});
}

void meaning_inherit_columns(Arena *arena, Relation *relation, size_t count) {
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(arena, &relation->column_meanings,
                   relation_input(relation)->column_meanings.items[i]);
}

void meaning_number_columns(Arena *arena, Relation *relation) {
    while (relation->column_meanings.count < relation->schema.count)
        meaning_give_column(arena, relation,
                            meaning_add_number(relation->meaning, relation->column_meanings.count));
}
