// A kept value is ranked by its sortable form, and holds a 64-bit count and then its packed form.
#include "operators/accumulator.h"

static bool is_extreme(const Accumulator *accumulator) {
    return accumulator->kind == ACCUMULATOR_MIN || accumulator->kind == ACCUMULATOR_MAX;
}

bool accumulator_keeps_values(const Accumulator *accumulator, bool input_retracts) {
    return is_extreme(accumulator) ? input_retracts : accumulator->distinct;
}

void accumulator_start(const Accumulator *accumulator, Vector *totals, size_t group) {
    if (is_extreme(accumulator))
        vector_set_null(totals, group);
}

static StateKey key_of(const GroupedRows *rows, size_t row) {
    return (StateKey){rows->keys.keys[row], rows->keys.hashes[row]};
}

// Returns the row's weight among distinct values: not 0 only as a value first comes or last goes.
static int8_t count_value(OrderedTable *values, const GroupedRows *rows, const Vector *argument,
                          size_t row, Buffer *scratch) {
    scratch->len = 0;
    value_pack_sortable(scratch, argument, row);
    size_t rank_size = scratch->len;
    value_pack(scratch, argument, row);
    Str rank = str_slice(buffer_str(scratch), 0, rank_size);
    Str packed = str_slice(buffer_str(scratch), rank_size, scratch->len);

    bool added;
    MapEntry *entry =
        ordered_table_change(values, key_of(rows, row), rank, sizeof(int64_t) + packed.len, &added);
    int64_t *count = entry->value;
    if (added)
        memcpy(count + 1, packed.data, packed.len);
    *count += rows->weights[row];
    if (*count > 0)
        return added ? 1 : 0;
    ordered_table_remove(values, entry);
    return added ? 0 : -1;
}

static bool read_extremes(const Accumulator *accumulator, const GroupedRows *rows,
                          OrderedTable *values, Vector *totals, Error *err) {
    for (size_t group = 0; group < rows->groups.first_rows.count; group++) {
        StateKey key = key_of(rows, rows->groups.first_rows.rows[group]);
        const MapEntry *entry = accumulator->kind == ACCUMULATOR_MIN
                                    ? ordered_table_first(values, key)
                                    : ordered_table_last(values, key);
        if (!entry) {
            vector_set_null(totals, group);
            continue;
        }
        ByteReader reader = {.input = map_entry_value(entry), .offset = sizeof(int64_t)};
        TRY(value_unpack(&reader, totals, group, err));
    }
    return true;
}

// The loops below skip rows of weight 0, among which are those whose argument is NULL.

static void add_counts(const GroupedRows *rows, Vector *totals) {
    for (size_t row = 0; row < rows->input->rows; row++)
        VALUES(totals, int64_t)[rows->groups.numbers[row]] += rows->weights[row];
}

static void add_decimal(Vector *totals, size_t group, Int128 value) {
    Int128 *sum = &VALUES(totals, Int128)[group];
    if (__builtin_add_overflow(*sum, value, sum) || !decimal_fits(*sum, totals->type.precision))
        vector_set_null(totals, group);
}

static void add_sums(const GroupedRows *rows, const Vector *argument, Vector *totals) {
    for (size_t row = 0; row < rows->input->rows; row++) {
        size_t group = rows->groups.numbers[row];
        int8_t weight = rows->weights[row];
        if (weight == 0)
            continue;
        if (totals->physical == PHYSICAL_I64) // Unsigned, to wrap as Java does.
            VALUES(totals, uint64_t)[group] += VALUES(argument, uint64_t)[row] * (uint64_t)weight;
        else if (totals->physical == PHYSICAL_I128)
            add_decimal(totals, group, VALUES(argument, Int128)[row] * weight);
        else if (totals->physical == PHYSICAL_F64)
            VALUES(totals, double)[group] += VALUES(argument, double)[row] * weight;
        else
            VALUES(totals, float)[group] += VALUES(argument, float)[row] * (float)weight;
    }
}

static void add_extremes(const GroupedRows *rows, const Vector *argument, bool wants_least,
                         Vector *totals) {
    for (size_t row = 0; row < rows->input->rows; row++) {
        size_t group = rows->groups.numbers[row];
        if (rows->weights[row] == 0)
            continue;
        if (vector_is_null(totals, group)) {
            vector_copy_value(totals, group, argument, row);
        } else if (totals->physical == PHYSICAL_I64) {
            int64_t value = VALUES(argument, int64_t)[row];
            int64_t *best = &VALUES(totals, int64_t)[group];
            *best = wants_least ? MIN(*best, value) : MAX(*best, value);
        } else {
            int order = vector_compare(argument, row, totals, group);
            if (wants_least ? order < 0 : order > 0)
                vector_copy_value(totals, group, argument, row);
        }
    }
}

static const int8_t *own_weights(Arena *arena, const GroupedRows *rows, const Vector *argument,
                                 OrderedTable *values) {
    if (!argument->valid && !values)
        return rows->weights;
    CLEANUP(buffer_free) Buffer scratch = {0};
    int8_t *weights = ARENA_ARRAY(arena, int8_t, rows->input->rows);
    for (size_t row = 0; row < rows->input->rows; row++) {
        if (rows->weights[row] == 0 || vector_is_null(argument, row))
            continue;
        if (values)
            weights[row] = count_value(values, rows, argument, row, &scratch);
        else
            weights[row] = rows->weights[row];
    }
    return weights;
}

bool accumulator_update(const Accumulator *accumulator, const GroupedRows *rows,
                        OrderedTable *values, Vector *totals, Error *err) {
    CLEANUP(arena_free) Arena *scratch = arena_new();
    const Vector *argument = &rows->input->columns[accumulator->argument];
    GroupedRows own = *rows;
    own.weights = own_weights(scratch, rows, argument, values);
    if (accumulator->kind == ACCUMULATOR_COUNT)
        add_counts(&own, totals);
    else if (accumulator->kind == ACCUMULATOR_SUM)
        add_sums(&own, argument, totals);
    else if (values)
        return read_extremes(accumulator, rows, values, totals, err);
    else
        add_extremes(&own, argument, accumulator->kind == ACCUMULATOR_MIN, totals);
    return true;
}
