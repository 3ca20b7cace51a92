#include "plan/keys.h"

bool relation_has_key(Arena *arena, const Relation *relation, const ColumnList *columns) {
    return relation->class->has_key && relation->class->has_key(arena, relation, columns);
}

bool relation_can_upsert(Arena *arena, const Relation *relation, const ColumnList *key) {
    return relation->class->can_upsert && relation->class->can_upsert(arena, relation, key);
}

bool relation_column_repeats(const Relation *relation, size_t column) {
    if (relation->class->column_repeats)
        return relation->class->column_repeats(relation, column);
    for (size_t i = 0; relation->class->passes_columns && i < relation->inputs.count; i++) {
        const Relation *input = relation->inputs.items[i];
        if (column < input->schema.count && !relation_column_repeats(input, column))
            return false;
    }
    return true;
}

ColumnList relation_repeating_columns(Arena *arena, const Relation *relation) {
    ColumnList columns = {0};
    for (size_t column = 0; column < relation->schema.count; column++)
        if (relation_column_repeats(relation, column))
            ARRAY_PUSH(arena, &columns, column);
    return columns;
}

ColumnList relation_identity(Arena *arena, const Relation *relation) {
    ColumnList identity = relation_repeating_columns(arena, relation);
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
