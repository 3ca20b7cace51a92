#include "connectors/cdc/correction.h"

#include "vector/packed_row.h"

// The counts are running sums of the row's inserts and deletes.
typedef struct {
    int64_t sum;
    int64_t lowest;
    int64_t seen_low; // These two bound what the query may have seen of the sum.
    int64_t seen_high;
    int64_t selected; // The copies that the query found.
    int64_t copies;   // Those that are yet to be emitted.
    char row[];
} ChangedRow;

void correction_free(Correction *correction) {
    hash_map_free(&correction->rows);
    buffer_free(&correction->identity);
}

void correction_pack_row(Buffer *out, const Batch *batch, size_t columns, size_t row) {
    for (size_t i = 0; i < columns; i++)
        value_pack(out, &batch->columns[i], row);
}

static size_t physical_columns(const Correction *correction) {
    return correction->range->start.scan->shape.count;
}

static bool note_change(void *context, const KeptChange *change, Error *err) {
    Correction *correction = context;
    Buffer *identity = &correction->identity;
    identity->len = 0;
    buffer_append_str(identity, change->origin.key);
    if (!correction->range->key->unique)
        buffer_append_str(identity, change->row);
    Str key = buffer_str(identity);
    MapEntry *entry = hash_map_obtain(correction->rows, key, hash_bytes(key), 0, NULL);
    hash_map_resize_value(correction->rows, entry, sizeof(ChangedRow) + change->row.len);
    ChangedRow *row = entry->value;
    if (change->row.len)
        memcpy(row->row, change->row.data, change->row.len);
    row->copies = !change->retracts;
    row->sum += change->retracts ? -1 : 1;
    row->lowest = MIN(row->lowest, row->sum);
    if (change->origin.mark <= correction->settled) {
        row->seen_low = row->sum;
        row->seen_high = row->sum;
    } else if (change->origin.mark <= correction->range->high_mark) {
        row->seen_low = MIN(row->seen_low, row->sum);
        row->seen_high = MAX(row->seen_high, row->sum);
    }
    return true;
}

static ChangedRow *find_changed(Correction *correction, const RangePart *part, size_t row) {
    Buffer *identity = &correction->identity;
    identity->len = 0;
    buffer_append_str(identity, part->keys[row]);
    if (!correction->range->key->unique)
        correction_pack_row(identity, part->batch, physical_columns(correction), row);
    MapEntry *entry =
        hash_map_find(correction->rows, buffer_str(identity), hash_bytes(buffer_str(identity)));
    return entry ? entry->value : NULL;
}

static bool count_selected(Correction *correction, Error *err) {
    for (RangeCursor cursor = {0};;) {
        RangePart part;
        TRY(range_next_part(correction->range, &correction->source->schema, &cursor, &part, err));
        if (!part.batch)
            return true;
        for (size_t row = 0; row < part.batch->rows; row++) {
            ChangedRow *changed = find_changed(correction, &part, row);
            if (changed)
                changed->selected++;
        }
        batch_free(&part.batch);
    }
}

bool correction_prepare(Correction *correction, KeptChanges *kept, bool *ambiguous, Error *err) {
    *ambiguous = false;
    correction->rows = hash_map_new();
    TRY(kept_changes_visit_claimed(kept, note_change, correction, err));
    if (correction->range->key->unique)
        return true;
    TRY(count_selected(correction, err));
    size_t cursor = 0;
    for (MapEntry *entry; (entry = hash_map_next(correction->rows, &cursor));) {
        ChangedRow *row = entry->value;
        // The fewest copies before the changes that fit both the log and the query.
        int64_t before = MAX(-row->lowest, row->selected - row->seen_high);
        *ambiguous |= row->selected - row->seen_low > before;
        row->copies = before + row->sum;
    }
    return true;
}

static Batch *without_changed(Correction *correction, const RangePart *part) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    uint32_t *rows = ARENA_ARRAY(arena, uint32_t, part->batch->rows);
    size_t count = 0;
    for (size_t row = 0; row < part->batch->rows; row++)
        if (!find_changed(correction, part, row))
            rows[count++] = (uint32_t)row;
    return batch_select(part->batch, (Selection){rows, count});
}

static ChangedRow *next_copy(Correction *correction) {
    while (!correction->repeating || ((ChangedRow *)correction->repeating->value)->copies <= 0) {
        correction->repeating = hash_map_next(correction->rows, &correction->next_changed);
        if (!correction->repeating)
            return NULL;
    }
    ChangedRow *row = correction->repeating->value;
    row->copies--;
    return row;
}

static bool next_changed(Correction *correction, Batch **out, Error *err) {
    CLEANUP(batch_free) Batch *batch = batch_new(&correction->source->schema, 1);
    for (ChangedRow *changed; batch->rows < BATCH_ROWS && (changed = next_copy(correction));) {
        ByteReader reader = {{changed->row, correction->repeating->value_size - sizeof *changed},
                             0};
        size_t row = batch_add_row(batch, ROW_INSERT);
        for (size_t i = 0; i < physical_columns(correction); i++)
            TRY(value_unpack(&reader, &batch->columns[i], row, err));
    }
    metadata_fill(correction->source, batch, 0,
                  &(RowMetadata){.table = correction->range->key->table});
    *out = batch->rows > 0 ? batch_retain(batch) : NULL;
    return true;
}

bool correction_next(Correction *correction, Batch **batch, Error *err) {
    RangePart part;
    TRY(range_next_part(correction->range, &correction->source->schema, &correction->cursor, &part,
                        err));
    *batch = part.batch;
    if (!correction->rows)
        return true;
    if (!part.batch)
        return next_changed(correction, batch, err);
    *batch = without_changed(correction, &part);
    batch_free(&part.batch);
    return true;
}
