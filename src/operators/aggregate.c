// State: from a group's key to its totals as a packed row, and then an ordered table for each
// accumulator that keeps values. A batch unpacks the groups that it touches into vectors, updates
// those, and packs them again.
#include "operators/aggregate.h"

#include "runtime/operator_tables.h"
#include "runtime/state_version.h"

enum { STATE_VERSION = 1 };

typedef struct {
    Operator base;
    const AggregateConfig *config;
    KeyedTable *groups;
    OrderedTable **values; // For each accumulator; NULL if it keeps none.
    bool emitted_final;    // In batch mode.
} Aggregate;

// The groups that one batch touches. Of `count` groups, row g of `totals` is group g as it is now,
// and row count + g is the same group before the batch.
typedef struct {
    GroupedRows rows;
    size_t count;
    MapEntry **entries;
    Batch *totals;
} Touched;

static int64_t *row_counts(const Batch *totals) {
    return VALUES(&totals->columns[0], int64_t);
}

static void forget_values(void *context, const MapEntry *group) {
    const Aggregate *self = context;
    for (size_t i = 0; i < self->config->accumulators.count; i++)
        if (self->values[i])
            ordered_table_remove_all(self->values[i],
                                     (StateKey){map_entry_key(group), group->hash});
}

static void remove_group(Aggregate *self, MapEntry *group) {
    forget_values(self, group);
    keyed_table_remove(self->groups, group);
}

static bool aggregate_open(Operator *base, Error *err) {
    Aggregate *self = (Aggregate *)base;
    const AggregateConfig *config = base->node->config;
    self->config = config;
    self->values = memory_alloc(config->accumulators.count * sizeof *self->values);
    StateExpiry groups = {.before_expiry = forget_values, .context = self};
    if (base->job->mode == RUNTIME_STREAMING)
        groups.ttl_ms = base->job->state_ttl_ms;
    TRY(operator_open_keyed(base, groups, &self->groups, err));

    bool input_retracts = base->node->inputs.items[0]->changelog != CHANGELOG_APPEND;
    for (size_t i = 0; i < config->accumulators.count; i++) {
        if (accumulator_keeps_values(&config->accumulators.items[i], input_retracts))
            TRY(operator_open_ordered(base, (StateExpiry){0}, &self->values[i], err));
    }
    return true;
}

static void aggregate_close(Operator *base) {
    free(((Aggregate *)base)->values);
}

// An entry with no value is a group with no rows yet.
static bool load_totals(const Aggregate *self, const MapEntry *entry, Batch *totals, size_t row,
                        Error *err) {
    ByteReader reader = {.input = map_entry_value(entry)};
    if (entry->value_size > 0)
        return row_unpack(&reader, totals, row, err);
    for (size_t i = 0; i < self->config->accumulators.count; i++)
        accumulator_start(&self->config->accumulators.items[i], &totals->columns[i + 1], row);
    return true;
}

static bool load_groups(Aggregate *self, Touched *touched, Error *err) {
    PackedKeys keys = touched->rows.keys;
    const uint32_t *first_rows = touched->rows.groups.first_rows.rows;
    Batch *totals = touched->totals;
    for (size_t group = 0; group < touched->count; group++)
        keyed_table_prefetch(self->groups, keys.hashes[first_rows[group]]);
    for (size_t group = 0; group < touched->count; group++) {
        size_t row = first_rows[group];
        MapEntry *entry =
            keyed_table_change(self->groups, keys.keys[row], keys.hashes[row], 0, NULL);
        touched->entries[group] = entry;
        TRY(load_totals(self, entry, totals, group, err));
        for (size_t i = 0; entry->value_size > 0 && i < totals->column_count; i++)
            vector_copy_value(&totals->columns[i], touched->count + group, &totals->columns[i],
                              group);
    }
    return true;
}

// A retraction from an empty group is of a row older than the state, and is ignored, as in Flink.
static const int8_t *count_rows(Arena *arena, const Touched *touched) {
    const Batch *input = touched->rows.input;
    int8_t *weights = ARENA_ARRAY(arena, int8_t, input->rows);
    int64_t *counts = row_counts(touched->totals);
    for (size_t row = 0; row < input->rows; row++) {
        int64_t *count = &counts[touched->rows.groups.numbers[row]];
        if (!row_kind_retracts(batch_kind(input, row)))
            weights[row] = 1;
        else if (*count > 0)
            weights[row] = -1;
        *count += weights[row];
    }
    return weights;
}

static void store_groups(Aggregate *self, const Touched *touched) {
    CLEANUP(buffer_free) Buffer packed = {0};
    for (size_t group = 0; group < touched->count; group++) {
        if (row_counts(touched->totals)[group] == 0) {
            remove_group(self, touched->entries[group]);
            continue;
        }
        packed.len = 0;
        row_pack(&packed, touched->totals, group);
        keyed_table_set_value(self->groups, touched->entries[group], buffer_str(&packed));
    }
}

static bool compute_results(const Aggregate *self, const Batch *totals, Selection rows,
                            Vector *results, Error *err) {
    Evaluation evaluation = {.arena = totals->arena, .input = totals};
    for (size_t i = 0; i < self->config->results.count; i++)
        TRY(expr_evaluate(&evaluation, self->config->results.items[i], rows, &results[i], err));
    return true;
}

static bool results_differ(const Aggregate *self, const Vector *results, size_t now,
                           size_t before) {
    for (size_t i = 0; i < self->config->results.count; i++)
        if (vector_compare(&results[i], now, &results[i], before) != 0)
            return true;
    return false;
}

// Lists the changes as rows of `totals`, and sets their kinds in the output.
static Selection list_changes(const Aggregate *self, const Touched *touched, const Vector *results,
                              Batch *output) {
    uint32_t *rows = ARENA_ARRAY(touched->totals->arena, uint32_t, touched->count * 2);
    const int64_t *counts = row_counts(touched->totals);
    bool retracts = self->base.node->changelog == CHANGELOG_RETRACT;
    // With a time to live, what is downstream must hear of the group or its own state would expire.
    bool repeats =
        self->base.job->state_ttl_ms > 0 && self->base.node->changelog != CHANGELOG_APPEND;
    for (uint32_t now = 0; now < touched->count; now++) {
        uint32_t before = (uint32_t)touched->count + now;
        if (counts[before] == 0 && counts[now] > 0) {
            rows[batch_add_row(output, ROW_INSERT)] = now;
        } else if (counts[before] > 0 && counts[now] == 0) {
            rows[batch_add_row(output, ROW_DELETE)] = before;
        } else if (counts[now] > 0 && (repeats || results_differ(self, results, now, before))) {
            if (retracts)
                rows[batch_add_row(output, ROW_UPDATE_BEFORE)] = before;
            rows[batch_add_row(output, ROW_UPDATE_AFTER)] = now;
        }
    }
    return (Selection){rows, output->rows};
}

static bool emit_changes(Aggregate *self, const Touched *touched, Error *err) {
    const Batch *totals = touched->totals;
    size_t key_count = self->config->keys.count;
    uint32_t *live = ARENA_ARRAY(totals->arena, uint32_t, totals->rows);
    size_t live_count = 0;
    for (uint32_t row = 0; row < totals->rows; row++)
        if (row_counts(totals)[row] > 0)
            live[live_count++] = row;
    Vector *results = ARENA_ARRAY(totals->arena, Vector, self->config->results.count);
    TRY(compute_results(self, totals, (Selection){live, live_count}, results, err));

    CLEANUP(batch_free) Batch *output = batch_derive(totals, self->base.node->schema.count);
    output->rows = 0;
    Selection changes = list_changes(self, touched, results, output);
    uint32_t *key_rows = ARENA_ARRAY(output->arena, uint32_t, changes.count);
    for (size_t i = 0; i < changes.count; i++)
        key_rows[i] = touched->rows.groups.first_rows.rows[changes.rows[i] % touched->count];
    for (size_t i = 0; i < key_count; i++)
        output->columns[i] = vector_gather(output->arena, &touched->rows.input->columns[i],
                                           (Selection){key_rows, changes.count});
    for (size_t i = key_count; i < output->column_count; i++)
        output->columns[i] = vector_gather(output->arena, &results[i - key_count], changes);
    return operator_emit(&self->base, output, err);
}

static bool aggregate_push(Operator *base, const Batch *input, Error *err) {
    Aggregate *self = (Aggregate *)base;
    const AggregateConfig *config = self->config;
    CLEANUP(arena_free) Arena *scratch = arena_new();
    Touched touched = {.rows = {.input = input, .keys = keys_pack(scratch, input, &config->keys)}};
    touched.rows.groups =
        keys_distinct(scratch, touched.rows.keys, input->rows, batch_all_rows(input));
    touched.count = touched.rows.groups.first_rows.count;
    touched.entries = ARENA_ARRAY(scratch, MapEntry *, touched.count);
    CLEANUP(batch_free) Batch *totals = batch_new(&config->totals, touched.count * 2);
    arena_keep(totals->arena, input->arena);
    totals->rows = totals->capacity;
    touched.totals = totals;

    TRY(load_groups(self, &touched, err));
    touched.rows.weights = count_rows(scratch, &touched);
    for (size_t i = 0; i < config->accumulators.count; i++)
        TRY(accumulator_update(&config->accumulators.items[i], &touched.rows, self->values[i],
                               &totals->columns[i + 1], err));
    store_groups(self, &touched);
    return base->job->mode == RUNTIME_BATCH || emit_changes(self, &touched, err);
}

static bool emit_final(Aggregate *self, Error *err) {
    CLEANUP(batch_free) Batch *totals = batch_new(&self->config->totals, BATCH_ROWS);
    CLEANUP(batch_free) Batch *output = batch_new(&self->base.node->schema, BATCH_ROWS);
    size_t key_count = self->config->keys.count;
    for (MapEntry *group; totals->rows < BATCH_ROWS && (group = keyed_table_any(self->groups));) {
        size_t row = totals->rows++;
        ByteReader key = {.input = map_entry_key(group)};
        for (size_t i = 0; i < key_count; i++)
            TRY(value_unpack(&key, &output->columns[i], row, err));
        TRY(load_totals(self, group, totals, row, err));
        remove_group(self, group);
    }
    output->rows = totals->rows;
    TRY(compute_results(self, totals, batch_all_rows(totals), &output->columns[key_count], err));
    arena_keep(output->arena, totals->arena);
    return operator_emit(&self->base, output, err);
}

static bool aggregate_finish(Operator *base, Error *err) {
    Aggregate *self = (Aggregate *)base;
    if (base->job->mode != RUNTIME_BATCH || self->emitted_final)
        return true;
    self->emitted_final = true;
    if (self->config->keys.count == 0) // Has a row even if the input had none.
        keyed_table_change(self->groups, STR(""), hash_bytes(STR("")), 0, NULL);
    while (keyed_table_any(self->groups))
        TRY(emit_final(self, err));
    return true;
}

// Groups are removed as they are emitted, so only the row for no input needs remembering.
static bool aggregate_snapshot(Operator *base, uint64_t epoch, Buffer *out, Error *err) {
    const Aggregate *self = (Aggregate *)base;
    if (self->emitted_final && self->config->keys.count == 0)
        buffer_append_varint(out, STATE_VERSION);
    return true;
}

static bool aggregate_restore(Operator *base, ByteReader *state, Error *err) {
    ((Aggregate *)base)->emitted_final = true;
    return state_version_check(state, STATE_VERSION, err);
}

const OperatorClass aggregate_class = {
    .name = "Aggregate",
    .size = sizeof(Aggregate),
    .restore = aggregate_restore,
    .open = aggregate_open,
    .push = aggregate_push,
    .snapshot = aggregate_snapshot,
    .finish = aggregate_finish,
    .close = aggregate_close,
};
