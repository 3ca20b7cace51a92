#include "connectors/cdc/snapshot.h"

#include "base/log.h"
#include "connectors/cdc/correction.h"
#include "runtime/work_queue.h"

enum { MAX_REREADS = 4, CROWDED_CHANGES = 200000 };

struct Snapshot {
    Operator *source;
    const RangeKeys *tables;
    bool uses_log;
    size_t table; // These two are the frontier.
    Buffer frontier;

    size_t reader_count;
    CdcSession **sessions; // The readers', the cutter's, and one for comparing keys.
    WorkQueue *cutter;
    WorkQueue *readers;
    uint64_t generation;
    Range *uncut; // The next one to cut, unless the cutter has it or there is none.
    Range *ready; // Read, and waiting for the log.

    KeptChanges kept;
    bool emitting;
    Correction correction;
    int rereads; // Of the range at the frontier.
    LogMark settled;
};

// What the work queues are given.
typedef struct {
    CdcSession **sessions;
    Range *range;
} Errand;

static void run_cut(Operator *owner, size_t thread, void *item) {
    const Errand *errand = item;
    range_cut(errand->sessions[thread], errand->range);
}

static void run_read(Operator *owner, size_t thread, void *item) {
    const Errand *errand = item;
    range_read(errand->sessions[thread], errand->range);
}

static void discard_errand(void *item) {
    Range *range = ((Errand *)item)->range;
    range_free(&range);
}

static void give(WorkQueue *queue, CdcSession **sessions, Range *range) {
    work_queue_give(queue, arena_copy(range->arena, &(Errand){sessions, range}, sizeof(Errand)));
}

// The oldest range of this generation, if it is done.
static Range *take(const Snapshot *snapshot, WorkQueue *queue) {
    for (const Errand *errand; (errand = work_queue_take(queue));) {
        Range *range = errand->range;
        if (range->generation == snapshot->generation)
            return range;
        range_free(&range);
    }
    return NULL;
}

static void plan_range(Snapshot *snapshot, RangeStart start) {
    range_free(&snapshot->uncut);
    if (start.table < snapshot->tables->count)
        snapshot->uncut = range_new(&snapshot->tables->items[start.table], &start);
}

static void start_over(Snapshot *snapshot) {
    snapshot->generation++;
    range_free(&snapshot->ready);
    plan_range(snapshot, (RangeStart){snapshot->table, .low = buffer_str(&snapshot->frontier)});
    operator_wake(snapshot->source);
}

Snapshot *snapshot_new(Operator *source, CdcSessionGroup *sessions, const SnapshotPlan *plan) {
    const CdcConfig *config = source->node->config;
    size_t readers = (size_t)MIN(MAX(source->job->parallelism, 2), config->pool_size);
    Snapshot *snapshot = memory_alloc(sizeof *snapshot);
    *snapshot = (Snapshot){
        .source = source,
        .tables = plan->tables,
        .uses_log = plan->uses_log,
        .reader_count = readers,
        .sessions = memory_alloc((readers + 2) * sizeof(CdcSession *)),
        .cutter = work_queue_new(source, (WorkClass){1, run_cut, discard_errand}),
        .readers = work_queue_new(source, (WorkClass){readers, run_read, discard_errand}),
    };
    for (size_t i = 0; i < readers + 2; i++)
        snapshot->sessions[i] = cdc_session_new(source, sessions);
    buffer_append_str(&snapshot->frontier, plan->frontier);
    start_over(snapshot);
    return snapshot;
}

void snapshot_free(Snapshot **snapshot) {
    Snapshot *self = *snapshot;
    if (!self)
        return;
    work_queue_free(&self->cutter);
    work_queue_free(&self->readers);
    for (size_t i = 0; i < self->reader_count + 2; i++)
        cdc_session_free(&self->sessions[i]);
    free(self->sessions);
    range_free(&self->uncut);
    range_free(&self->ready);
    correction_free(&self->correction);
    kept_changes_free(&self->kept);
    buffer_free(&self->frontier);
    free(self);
    *snapshot = NULL;
}

void snapshot_progress(const Snapshot *snapshot, size_t *table, Str *frontier) {
    *table = snapshot->table;
    *frontier = buffer_str(&snapshot->frontier);
}

bool snapshot_is_complete(const Snapshot *snapshot) {
    return snapshot->table == snapshot->tables->count;
}

bool snapshot_is_emitting(const Snapshot *snapshot) {
    return snapshot->emitting;
}

static CdcSession *comparing_session(const Snapshot *snapshot) {
    return snapshot->sessions[snapshot->reader_count + 1];
}

static void keep_busy(Snapshot *snapshot, const LogPosition *reached) {
    Range *cut = take(snapshot, snapshot->cutter);
    if (cut && !cut->failure)
        plan_range(snapshot, range_successor(cut));
    if (cut)
        give(snapshot->readers, snapshot->sessions, cut);
    if (!snapshot->ready)
        snapshot->ready = take(snapshot, snapshot->readers);
    Range *next = snapshot->uncut;
    if (!next || work_queue_length(snapshot->readers) > snapshot->reader_count)
        return;
    snapshot->uncut = NULL;
    next->generation = snapshot->generation;
    next->uses_log = snapshot->uses_log;
    next->reached = log_position_copy(next->arena, reached);
    give(snapshot->cutter, &snapshot->sessions[snapshot->reader_count], next);
}

// Reading a range again shrinks its window: a flood of changes falls before its new low mark, and
// a doubt about twins is gone unless they change again.
static bool correct(Snapshot *snapshot, Error *err) {
    Range *range = snapshot->ready;
    size_t changes;
    TRY(kept_changes_drop_until(&snapshot->kept, range->low_mark, err));
    TRY(kept_changes_claim(&snapshot->kept, comparing_session(snapshot),
                           &(KeptRange){range->start.table, range->key, range->high}, &changes,
                           err));
    bool crowded = changes > CROWDED_CHANGES && snapshot->rereads == 0;
    bool ambiguous = false;
    if (changes > 0 && !crowded && range->start.scan)
        TRY(correction_prepare(&snapshot->correction, &snapshot->kept, &ambiguous, err));
    if (crowded || (ambiguous && snapshot->rereads < MAX_REREADS)) {
        snapshot->rereads++;
        snapshot->settled = range->high_mark;
        correction_free(&snapshot->correction);
        start_over(snapshot);
        return true;
    }
    if (ambiguous)
        log_notice(TABLE_FORMAT " has no key and keeps changing, so a row that was inserted or "
                                "deleted during the snapshot is taken to have had no exact twin",
                   TABLE_ARG(range->key->table));
    return changes == 0 || kept_changes_drop_claimed(&snapshot->kept, err);
}

static bool begin_emitting(Snapshot *snapshot, const LogPosition *reached, Error *err) {
    Range *range = snapshot->ready;
    if (range->high_mark && range->server != reached->server) {
        error_set(err, (Span){0}, "the server was replaced during the snapshot");
        err->retryable = true;
        return false;
    }
    if (range->high_mark > log_position_mark(reached))
        return true;
    if (range->failure) {
        *err = *range->failure;
        return false;
    }
    if (!range->start.scan)
        log_warning(TABLE_FORMAT " is gone, so its snapshot ends here",
                    TABLE_ARG(range->key->table));
    snapshot->correction = (Correction){snapshot->source->node, range, snapshot->settled};
    if (snapshot->uses_log)
        TRY(correct(snapshot, err));
    snapshot->emitting = snapshot->ready != NULL;
    return true;
}

static void finish_emitting(Snapshot *snapshot) {
    RangeStart next = range_successor(snapshot->ready);
    snapshot->table = next.table;
    snapshot->frontier.len = 0;
    buffer_append_str(&snapshot->frontier, next.low);
    snapshot->emitting = false;
    snapshot->rereads = 0;
    correction_free(&snapshot->correction);
    range_free(&snapshot->ready);
    operator_wake(snapshot->source);
}

bool snapshot_poll(Snapshot *snapshot, const LogPosition *reached, Batch **batch, Error *err) {
    *batch = NULL;
    keep_busy(snapshot, reached);
    if (snapshot->ready && !snapshot->emitting)
        TRY(begin_emitting(snapshot, reached, err));
    if (!snapshot->emitting)
        return true;
    TRY(correction_next(&snapshot->correction, batch, err));
    if (!*batch)
        finish_emitting(snapshot);
    return true;
}

// DDL waits for every transaction on its table, so later queries see all that was kept. But the
// ranges under way may have been read by the wrong definition.
static bool note_altered(Snapshot *snapshot, const TableNames *altered, Error *err) {
    for (size_t table = snapshot->table; table < snapshot->tables->count; table++) {
        for (size_t i = 0; i < altered->count; i++) {
            if (!table_name_equal(altered->items[i], snapshot->tables->items[table].table))
                continue;
            TRY(kept_changes_drop_table(&snapshot->kept, table, err));
            start_over(snapshot);
        }
    }
    return true;
}

// Sets, for each row, whether its range has been emitted.
static bool classify(Snapshot *snapshot, const LogBlock *block, bool *emitted, Error *err) {
    size_t rows = block->origins.count;
    Str *keys = ARENA_ARRAY(block->arena, Str, rows);
    size_t count = 0;
    size_t straddled = snapshot->frontier.len ? snapshot->table : NO_TABLE - 1;
    for (size_t row = 0; row < rows; row++)
        if (block->origins.items[row].table == straddled)
            keys[count++] = block->origins.items[row].key;
    bool *within = ARENA_ARRAY(block->arena, bool, count);
    TRY(range_key_compare(comparing_session(snapshot), &snapshot->tables->items[snapshot->table],
                          keys, count, buffer_str(&snapshot->frontier), within, err));
    for (size_t row = 0; row < rows; row++) {
        size_t table = block->origins.items[row].table;
        emitted[row] =
            table == straddled ? *within++ : table == NO_TABLE || table < snapshot->table;
    }
    return true;
}

static size_t physical_columns(const Node *source) {
    const CdcConfig *config = source->config;
    size_t count = source->projection.count;
    while (count > 0 && source->projection.items[count - 1] >= config->physical_columns)
        count--;
    return count;
}

bool snapshot_route(Snapshot *snapshot, LogBlock *block, Error *err) {
    TRY(note_altered(snapshot, &block->altered, err));
    const Batch *batch = block->batch;
    if (!batch)
        return true;
    bool *emitted = ARENA_ARRAY(block->arena, bool, batch->rows);
    TRY(classify(snapshot, block, emitted, err));
    uint32_t *passing = ARENA_ARRAY(block->arena, uint32_t, batch->rows);
    Selection selection = {passing, 0};
    size_t columns = physical_columns(snapshot->source->node);
    CLEANUP(buffer_free) Buffer packed = {0};
    for (size_t row = 0; row < batch->rows; row++) {
        if (emitted[row]) {
            passing[selection.count++] = (uint32_t)row;
            continue;
        }
        packed.len = 0;
        correction_pack_row(&packed, batch, columns, row);
        KeptChange change = {block->origins.items[row], row_kind_retracts(batch_kind(batch, row)),
                             buffer_str(&packed)};
        TRY(kept_changes_add(&snapshot->kept, &change, err));
    }
    Batch *passed = batch_select(batch, selection);
    batch_mend_updates(passed, batch, selection);
    batch_free(&block->batch);
    block->batch = passed;
    return true;
}
