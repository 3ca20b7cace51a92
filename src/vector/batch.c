#include "vector/batch.h"

static Batch *allocate(size_t column_count, size_t capacity) {
    Arena *arena = arena_new();
    Batch *batch = ARENA_NEW(arena, Batch);
    *batch = (Batch){.arena = arena,
                     .capacity = capacity,
                     .column_count = column_count,
                     .columns = ARENA_ARRAY(arena, Vector, column_count)};
    return batch;
}

Batch *batch_new(const Schema *schema, size_t capacity) {
    Batch *batch = allocate(schema->count, capacity);
    for (size_t i = 0; i < schema->count; i++)
        batch->columns[i] = vector_new(batch->arena, schema->items[i].type, capacity);
    return batch;
}

void batch_reserve(Batch *batch, size_t capacity) {
    if (capacity <= batch->capacity)
        return;
    for (size_t i = 0; i < batch->column_count; i++)
        vector_reserve(&batch->columns[i], capacity);
    if (batch->kinds)
        batch->kinds = memcpy(arena_alloc(batch->arena, capacity), batch->kinds, batch->capacity);
    batch->capacity = capacity;
}

size_t batch_add_row(Batch *batch, RowKind kind) {
    if (batch->rows == batch->capacity)
        batch_reserve(batch, batch->capacity * 2 + 1);
    batch_set_kind(batch, batch->rows, kind);
    return batch->rows++;
}

Batch *batch_derive(const Batch *input, size_t column_count) {
    return batch_derive_rows(input, column_count, batch_all_rows(input));
}

Batch *batch_derive_rows(const Batch *input, size_t column_count, Selection selection) {
    Batch *batch = allocate(column_count, selection.count);
    arena_keep(batch->arena, input->arena);
    batch->rows = selection.count;
    batch->repeatable = input->repeatable;
    batch->table = input->table;
    for (size_t i = 0; input->kinds && i < selection.count; i++)
        batch_set_kind(batch, i, batch_kind(input, selection_row(selection, i)));
    return batch;
}

Batch *batch_select(const Batch *input, Selection selection) {
    Batch *batch = batch_derive_rows(input, input->column_count, selection);
    for (size_t i = 0; i < input->column_count; i++)
        batch->columns[i] = vector_gather(batch->arena, &input->columns[i], selection);
    return batch;
}

static bool are_halves(const Batch *input, Selection selection, size_t first) {
    if (first + 1 >= selection.count)
        return false;
    size_t row = selection_row(selection, first);
    return batch_kind(input, row) == ROW_UPDATE_BEFORE &&
           selection_row(selection, first + 1) == row + 1;
}

void batch_mend_updates(Batch *batch, const Batch *input, Selection selection) {
    for (size_t i = 0; batch->kinds && i < selection.count; i++) {
        if (are_halves(input, selection, i))
            i++;
        else if (batch_kind(batch, i) == ROW_UPDATE_BEFORE)
            batch_set_kind(batch, i, ROW_DELETE);
        else if (batch_kind(batch, i) == ROW_UPDATE_AFTER)
            batch_set_kind(batch, i, ROW_INSERT);
    }
}

Batch *batch_retain(const Batch *batch) {
    arena_retain(batch->arena);
    return (Batch *)batch;
}

void batch_free(Batch **batch) {
    Arena *arena = *batch ? (*batch)->arena : NULL;
    *batch = NULL;
    arena_free(&arena);
}

size_t batch_size(const Batch *batch) {
    return arena_size(batch->arena);
}

void batch_set_kind(Batch *batch, size_t row, RowKind kind) {
    if (!batch->kinds && kind != ROW_INSERT)
        batch->kinds = arena_alloc(batch->arena, batch->capacity);
    if (batch->kinds)
        batch->kinds[row] = (uint8_t)kind;
}

const char *row_kind_symbol(RowKind kind) {
    static const char *const symbols[] = {"+I", "-U", "+U", "-D"};
    return symbols[kind];
}
