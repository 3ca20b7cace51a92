#include "plan/relation.h"

#include "plan/meaning.h"

const Relation *relation_new(Arena *arena, Relation description) {
    Relation *relation = arena_copy(arena, &description, sizeof description);
    meaning_assign(arena, relation);
    return relation;
}

Relation *relation_copy(Arena *arena, const Relation *relation, Relations inputs) {
    Relation *copy = arena_copy(arena, relation, sizeof *relation);
    copy->inputs = inputs;
    return copy;
}

Relations relation_list(Arena *arena, const Relation *only) {
    Relations list = {0};
    ARRAY_PUSH(arena, &list, only);
    return list;
}

const Relation *relation_calc(Arena *arena, const Relation *input, Calc calc, const Schema *names) {
    Relation result = {.kind = RELATION_CALC, .inputs = relation_list(arena, input), .calc = calc};
    for (size_t i = 0; i < calc.projections.count; i++)
        ARRAY_PUSH(arena, &result.schema,
                   (Field){names->items[i].name, calc.projections.items[i]->type});
    return relation_new(arena, result);
}

const Relation *relation_project(Arena *arena, const Relation *input, const ColumnList *columns) {
    Calc calc = {0};
    for (size_t i = 0; i < columns->count; i++) {
        size_t column = columns->items[i];
        ARRAY_PUSH(arena, &calc.projections,
                   expr_column(arena, column, input->schema.items[column].type));
    }
    Schema names = schema_select(arena, &input->schema, columns);
    return relation_calc(arena, input, calc, &names);
}

Exprs schema_columns(Arena *arena, const Schema *schema) {
    Exprs columns = {0};
    for (size_t i = 0; i < schema->count; i++)
        ARRAY_PUSH(arena, &columns, expr_column(arena, i, schema->items[i].type));
    return columns;
}

bool relation_is_proctime(const Relation *relation, const Expr *expr) {
    if (expr->kind != EXPR_COLUMN)
        return expr_is_call(expr, "PROCTIME");
    switch (relation->kind) {
    case RELATION_CALC:
        return relation_is_proctime(relation_input(relation),
                                    relation->calc.projections.items[expr->column]);
    case RELATION_WATERMARK:
    case RELATION_UNION:
    case RELATION_LOOKUP_JOIN:
        for (size_t i = 0; i < relation->inputs.count; i++) {
            const Relation *input = relation->inputs.items[i];
            if (expr->column >= input->schema.count || !relation_is_proctime(input, expr))
                return false;
        }
        return true;
    default:
        return false;
    }
}

bool relation_is_bounded(const Relation *relation) {
    for (size_t i = 0; i < relation->inputs.count; i++)
        if (!relation_is_bounded(relation->inputs.items[i]))
            return false;
    return relation->kind != RELATION_SCAN || relation->scan.plan.bounded;
}

bool relation_updates(const Relation *relation, const JobConfig *config) {
    if (relation->kind == RELATION_SCAN)
        return relation->scan.plan.changelog != CHANGELOG_APPEND;
    if (relation->kind == RELATION_AGGREGATE && config->mode == RUNTIME_BATCH)
        return false;
    if (relation->kind == RELATION_AGGREGATE && relation->aggregate.results.count > 0)
        return true;
    for (size_t i = 0; i < relation->inputs.count; i++)
        if (relation_updates(relation->inputs.items[i], config))
            return true;
    return false;
}

bool lookup_matches_at_most_once(const LookupJoin *lookup) {
    return lookup->primary_key.count > 0 &&
           column_list_covers(&lookup->config.request.keys, &lookup->primary_key);
}
