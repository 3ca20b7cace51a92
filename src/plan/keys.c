#include "plan/keys.h"

#include "plan/exprs.h"

bool calc_input_columns(Arena *arena, const Calc *calc, const ColumnList *outputs,
                        ColumnList *inputs) {
    *inputs = (ColumnList){0};
    for (size_t i = 0; i < outputs->count; i++) {
        size_t column;
        if (expr_preserves_column(calc->projections.items[outputs->items[i]], &column))
            ARRAY_PUSH(arena, inputs, column);
    }
    return inputs->count == outputs->count;
}

static bool scan_has_key(Arena *arena, const Scan *scan, const ColumnList *columns) {
    ColumnList physical = {0};
    for (size_t i = 0; i < columns->count; i++)
        ARRAY_PUSH(arena, &physical, scan->projection.items[columns->items[i]]);
    return scan->primary_key.count > 0 && column_list_covers(&physical, &scan->primary_key);
}

static bool lookup_has_key(Arena *arena, const Relation *join, const ColumnList *columns) {
    const LookupJoinConfig *config = &join->lookup.config;
    size_t left_count = relation_input(join)->schema.count;
    ColumnList left = {0};
    ColumnList fixed = {0}; // The table's columns that the key or the lookup pins down.
    for (size_t i = 0; i < config->request.keys.count; i++)
        ARRAY_PUSH(arena, &fixed, config->request.keys.items[i]);
    for (size_t i = 0; i < columns->count; i++) {
        size_t column = columns->items[i];
        if (column < left_count)
            ARRAY_PUSH(arena, &left, column);
        else if (expr_preserves_column(config->outputs.items[column - left_count], &column))
            ARRAY_PUSH(arena, &fixed, config->request.columns.items[column]);
    }
    return join->lookup.primary_key.count > 0 &&
           column_list_covers(&fixed, &join->lookup.primary_key) &&
           relation_has_key(arena, relation_input(join), &left);
}

bool relation_has_key(Arena *arena, const Relation *relation, const ColumnList *columns) {
    ColumnList inputs;
    switch (relation->kind) {
    case RELATION_SCAN:
        return scan_has_key(arena, &relation->scan, columns);
    case RELATION_CALC:
        calc_input_columns(arena, &relation->calc, columns, &inputs);
        return relation_has_key(arena, relation_input(relation), &inputs);
    case RELATION_WATERMARK:
        return relation_has_key(arena, relation_input(relation), columns);
    case RELATION_LOOKUP_JOIN:
        return lookup_has_key(arena, relation, columns);
    case RELATION_AGGREGATE:
        return column_list_covers(columns, &relation->aggregate.keys);
    case RELATION_VALUES:
    case RELATION_UNION:
        return false;
    }
    UNREACHABLE();
}

static bool all_below(const ColumnList *columns, size_t end) {
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i] >= end)
            return false;
    return true;
}

bool relation_can_upsert(Arena *arena, const Relation *relation, const ColumnList *key) {
    ColumnList inputs;
    switch (relation->kind) {
    case RELATION_SCAN:
        return scan_has_key(arena, &relation->scan, key);
    case RELATION_CALC:
        return calc_input_columns(arena, &relation->calc, key, &inputs) &&
               relation_can_upsert(arena, relation_input(relation), &inputs);
    case RELATION_LOOKUP_JOIN:
        return lookup_matches_at_most_once(&relation->lookup) &&
               all_below(key, relation_input(relation)->schema.count) &&
               relation_can_upsert(arena, relation_input(relation), key);
    case RELATION_AGGREGATE:
        return relation_has_key(arena, relation, key) &&
               all_below(key, relation->aggregate.keys.count);
    case RELATION_WATERMARK: // It would compute its expression for deletes, which lack its columns.
    case RELATION_VALUES:
    case RELATION_UNION:
        return false;
    }
    UNREACHABLE();
}

static bool column_repeats(const Relation *relation, size_t column);

static bool value_repeats(const Relation *input, const Expr *value) {
    if (value->kind == EXPR_COLUMN)
        return column_repeats(input, value->column);
    for (size_t i = 0; i < value->args.count; i++)
        if (!value_repeats(input, value->args.items[i]))
            return false;
    return expr_is_deterministic(value);
}

// Whether a retraction has the value that its row had. A clock and metadata such as op_ts do not.
static bool column_repeats(const Relation *relation, size_t column) {
    const Scan *scan = &relation->scan;
    switch (relation->kind) {
    case RELATION_SCAN:
        return scan->plan.changelog == CHANGELOG_APPEND ||
               scan->projection.items[column] < scan->columns.count - scan->plan.metadata.count;
    case RELATION_CALC:
        return value_repeats(relation_input(relation), relation->calc.projections.items[column]);
    case RELATION_WATERMARK:
    case RELATION_UNION:
    case RELATION_LOOKUP_JOIN:
        for (size_t i = 0; i < relation->inputs.count; i++) {
            const Relation *input = relation->inputs.items[i];
            if (column < input->schema.count && !column_repeats(input, column))
                return false;
        }
        return true;
    case RELATION_VALUES:
    case RELATION_AGGREGATE:
        return true;
    }
    UNREACHABLE();
}

ColumnList relation_identity(Arena *arena, const Relation *relation) {
    ColumnList identity = {0};
    for (size_t column = 0; column < relation->schema.count; column++)
        if (column_repeats(relation, column))
            ARRAY_PUSH(arena, &identity, column);
    if (!relation_has_key(arena, relation, &identity))
        return identity;
    for (size_t i = identity.count; i-- > 0;) {
        CLEANUP(arena_free) Arena *scratch = arena_new();
        size_t spared = identity.items[i];
        identity.items[i] = identity.items[--identity.count];
        if (relation_has_key(scratch, relation, &identity))
            continue;
        identity.items[identity.count++] = identity.items[i];
        identity.items[i] = spared;
    }
    return identity;
}

bool scan_needs_normalizing(const Scan *scan, const JobConfig *config) {
    return config->cdc_events_duplicate && scan->plan.changelog != CHANGELOG_APPEND &&
           scan->primary_key.count > 0;
}
