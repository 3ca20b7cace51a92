#include "connectors/cdc/outbox.h"

#include "base/clock.h"

enum { SLICES_PER_SECOND = 20 };

typedef struct {
    CdcSource *source;
    Batch *batch;
    int64_t time_s;
} Parcel;

static Parcel *parcel_at(const Outbox *outbox, size_t position) {
    return (Parcel *)outbox->parcels.data + position;
}

bool outbox_is_empty(const Outbox *outbox) {
    return outbox->next == outbox->parcels.len / sizeof(Parcel);
}

void outbox_free(Outbox *outbox) {
    for (; !outbox_is_empty(outbox); outbox->next++)
        batch_free(&parcel_at(outbox, outbox->next)->batch);
    buffer_free(&outbox->parcels);
}

static Batch *without_kinds(const Batch *batch, unsigned kinds) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    uint32_t *rows = ARENA_ARRAY(arena, uint32_t, batch->rows);
    size_t count = 0;
    for (size_t row = 0; row < batch->rows; row++)
        if (!(kinds >> batch_kind(batch, row) & 1))
            rows[count++] = (uint32_t)row;
    return batch_select(batch, (Selection){rows, count});
}

void outbox_add(Outbox *outbox, const Outlet *outlet, Batch *batch, int64_t time_s) {
    if (time_s && outlet->config->skipped_kinds) {
        CLEANUP(batch_free) Batch *all = batch;
        batch = without_kinds(all, outlet->config->skipped_kinds);
    }
    if (batch->rows == 0) {
        batch_free(&batch);
        return;
    }
    Parcel parcel = {(CdcSource *)outlet->source, batch, time_s};
    outlet_fill_kinds(outlet, batch);
    if (outlet->config->append_only)
        batch->kinds = NULL;
    batch->repeatable = time_s && parcel.source->repeatable;
    buffer_append(&outbox->parcels, &parcel, sizeof parcel);
}

// Rows from `start` on, up to `limit`, or one more to keep the halves of an update together.
static Batch *slice(const Batch *batch, size_t start, size_t limit) {
    size_t count = MIN(limit, batch->rows - start);
    if (count == batch->rows)
        return batch_retain(batch);
    count += batch_kind(batch, start + count - 1) == ROW_UPDATE_BEFORE;
    CLEANUP(arena_free) Arena *arena = arena_new();
    uint32_t *rows = ARENA_ARRAY(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)(start + i);
    return batch_select(batch, (Selection){rows, count});
}

// Gives the parcel's next rows, or NULL if the rate limit holds them back.
static Batch *take_allowed(Outbox *outbox, const Parcel *parcel) {
    CdcSource *source = parcel->source;
    int64_t rate = source->config->rate_limit;
    if (!rate)
        return batch_retain(parcel->batch);
    double now_ms = (double)clock_steady_ms();
    if (now_ms < source->next_send_ms) {
        operator_wake_after(outbox->owner, (int64_t)(source->next_send_ms - now_ms) + 1);
        return NULL;
    }
    Batch *batch = slice(parcel->batch, outbox->rows_sent, (size_t)(rate / SLICES_PER_SECOND + 1));
    // Time lost to a late timer is made up, but idle time is not saved up.
    source->next_send_ms = MAX(source->next_send_ms, now_ms - 1000.0 / SLICES_PER_SECOND) +
                           1000.0 * (double)batch->rows / (double)rate;
    return batch;
}

static void note_emission(const Parcel *parcel) {
    const CdcSource *source = parcel->source;
    int64_t now_ms = clock_epoch_ms();
    metric_set(source->metrics.last_row, now_ms);
    if (parcel->time_s && !source->is_in_snapshot)
        metric_set(source->metrics.emit_lag, MAX(now_ms - parcel->time_s * 1000, 0));
}

bool outbox_send(Outbox *outbox, Error *err) {
    while (!outbox_is_empty(outbox)) {
        Parcel *parcel = parcel_at(outbox, outbox->next);
        CLEANUP(batch_free) Batch *batch = take_allowed(outbox, parcel);
        if (!batch)
            return true;
        note_emission(parcel);
        TRY(operator_emit(&parcel->source->base, batch, err));
        outbox->rows_sent += batch->rows;
        if (outbox->rows_sent < parcel->batch->rows)
            continue;
        batch_free(&parcel->batch);
        outbox->next++;
        outbox->rows_sent = 0;
    }
    outbox->parcels.len = 0;
    outbox->next = 0;
    return true;
}
