#include "engine/job_report.h"

#include "base/amount.h"
#include "base/clock.h"
#include "runtime/dead_letter.h"

#define SMOOTHING 0.25   // The weight of the latest sample in the snapshot's rate.
#define ALMOST_DONE 0.99 // A table may have more rows than its server guessed.

static MapEntry *position_entry(const JobReport *report, const Node *node, bool *added) {
    uintptr_t address = (uintptr_t)node;
    Str key = {(const char *)&address, sizeof address};
    return hash_map_obtain(report->positions, key, hash_bytes(key), 0, added);
}

size_t job_report_position(const JobReport *report, const Node *node) {
    return position_entry(report, node, NULL)->marks;
}

static size_t add_node(JobReport *report, const Node *node) {
    bool is_new;
    MapEntry *entry = position_entry(report, node, &is_new);
    if (!is_new)
        return entry->marks;
    NodeReport added = {node};
    for (size_t i = 0; i < node->inputs.count; i++)
        ARRAY_PUSH(report->arena, &added.inputs, add_node(report, node->inputs.items[i]));
    entry->marks = (uint32_t)report->nodes.count;
    ARRAY_PUSH(report->arena, &report->nodes, added);
    return entry->marks;
}

JobReport *job_report_new(Str id, Str name, const Graph *graph, Job *job) {
    Arena *arena = arena_new();
    JobReport *report = ARENA_NEW(arena, JobReport);
    report->arena = arena;
    report->id = str_copy(arena, id);
    report->name = str_copy(arena, name);
    report->graph = graph;
    report->job = job;
    report->started_ms = report->sampled_ms = clock_steady_ms();
    report->positions = hash_map_new();
    for (size_t i = 0; i < graph->sinks.count; i++) {
        size_t position = add_node(report, graph->sinks.items[i]);
        report->nodes.items[position].is_sink = true;
    }
    return report;
}

void job_report_free(JobReport **report) {
    if (!*report)
        return;
    hash_map_free(&(*report)->positions);
    arena_free(&(*report)->arena);
    *report = NULL;
}

const Sample *job_report_past(const JobReport *report, size_t age) {
    if (age >= MIN(report->sample_count, (size_t)HISTORY_SAMPLES))
        return NULL;
    return &report->history[(report->sample_count - 1 - age) % HISTORY_SAMPLES];
}

static void advance(Flow *flow, int64_t total, double seconds) {
    *flow = (Flow){total, (double)MAX(total - flow->total, 0) / seconds};
}

static bool is_named(const Metric *metric, const char *name) {
    return strcmp(metric->class->name, name) == 0;
}

static void sample_nodes(JobReport *report, double seconds, Sample *sample) {
    CLEANUP(arena_free) Arena *scratch = arena_new();
    NodeReport *sums = ARENA_ARRAY(scratch, NodeReport, report->nodes.count);
    report->dead_letters = 0;
    for (const Metric *metric = job_metrics(report->job); metric; metric = metric->next) {
        NodeReport *sum = &sums[job_report_position(report, metric->node)];
        int64_t value = metric->table.len ? 0 : metric->value;
        sum->rows_in.total += metric->class == &rows_in_metric ? value : 0;
        sum->rows_out.total += metric->class == &rows_out_metric ? value : 0;
        sum->busy_ms.total += metric->class == &busy_time_metric ? value : 0;
        sum->blocked_ms.total += metric->class == &blocked_time_metric ? value : 0;
        sum->state_bytes += metric->class == &state_bytes_metric ? value : 0;
        report->dead_letters += metric->class == &dead_letters_metric ? value : 0;
    }
    report->rows_read = report->rows_written = 0;
    for (size_t i = 0; i < report->nodes.count; i++) {
        NodeReport *node = &report->nodes.items[i];
        advance(&node->rows_in, sums[i].rows_in.total, seconds);
        advance(&node->rows_out, sums[i].rows_out.total, seconds);
        advance(&node->busy_ms, sums[i].busy_ms.total, seconds);
        advance(&node->blocked_ms, sums[i].blocked_ms.total, seconds);
        node->state_bytes = sums[i].state_bytes;
        if (node->inputs.count == 0) {
            report->rows_read += node->rows_out.total;
            sample->read_per_second += node->rows_out.per_second;
        }
        if (node->is_sink) {
            report->rows_written += node->rows_in.total;
            sample->written_per_second += node->rows_in.per_second;
        }
    }
}

// The emit lag is that of the last row, however long ago, so it counts only while rows come.
static int64_t find_lag_ms(const JobReport *report) {
    int64_t lag_ms = -1;
    for (const Metric *metric = job_metrics(report->job); metric; metric = metric->next) {
        const NodeReport *node = &report->nodes.items[job_report_position(report, metric->node)];
        if (is_named(metric, "currentFetchEventTimeLag") ||
            (is_named(metric, "currentEmitEventTimeLag") && node->rows_out.per_second > 0))
            lag_ms = MAX(lag_ms, metric_read(metric));
    }
    return lag_ms;
}

static TableSnapshot *snapshot_of(JobReport *report, HashMap *positions, Str table) {
    bool is_new;
    MapEntry *entry = hash_map_obtain(positions, table, hash_bytes(table), 0, &is_new);
    if (is_new) {
        entry->marks = (uint32_t)report->snapshots.count;
        ARRAY_PUSH(report->arena, &report->snapshots, (TableSnapshot){table, .is_done = true});
    }
    return &report->snapshots.items[entry->marks];
}

static void find_snapshots(JobReport *report) {
    CLEANUP(hash_map_free) HashMap *positions = hash_map_new();
    report->snapshots.count = 0;
    for (const Metric *metric = job_metrics(report->job); metric; metric = metric->next) {
        if (is_named(metric, "numSnapshotRowsRead"))
            snapshot_of(report, positions, metric->table)->rows_read += metric->value;
        else if (is_named(metric, "numSnapshotRowsEstimated"))
            snapshot_of(report, positions, metric->table)->rows_estimated += metric->value;
        else if (is_named(metric, "isSnapshotting") && metric->table.len && metric->value)
            snapshot_of(report, positions, metric->table)->is_done = false;
    }
}

static void sample_snapshots(JobReport *report, double seconds) {
    find_snapshots(report);
    int64_t read = 0;
    int64_t left = 0;
    report->is_snapshotting = false;
    for (size_t i = 0; i < report->snapshots.count; i++) {
        const TableSnapshot *table = &report->snapshots.items[i];
        read += table->rows_read;
        left += table->is_done ? 0 : MAX(table->rows_estimated - table->rows_read, 0);
        report->is_snapshotting |= !table->is_done;
    }
    Flow *flow = &report->snapshot_rows;
    double earlier = flow->per_second;
    advance(flow, read, seconds);
    if (earlier > 0)
        flow->per_second = SMOOTHING * flow->per_second + (1 - SMOOTHING) * earlier;
    report->snapshot_share =
        read + left ? MIN((double)read / (double)(read + left), ALMOST_DONE) : -1;
    bool can_tell = left > 0 && flow->per_second >= 1;
    report->snapshot_left_ms =
        can_tell ? (int64_t)((double)left / flow->per_second + 1) * 1000 : -1;
}

void job_report_sample(JobReport *report) {
    int64_t now_ms = clock_steady_ms();
    double seconds = (double)MAX(now_ms - report->sampled_ms, 1) / 1000;
    report->sampled_ms = now_ms;
    job_read_status(report->job, &report->status);
    Sample sample = {clock_epoch_ms()};
    sample_nodes(report, seconds, &sample);
    sample_snapshots(report, seconds);
    sample.lag_ms = report->is_snapshotting ? -1 : find_lag_ms(report);
    report->history[report->sample_count++ % HISTORY_SAMPLES] = sample;
}

bool job_report_stall(const JobReport *report, const JobStatus *status, Buffer *out) {
    TRY(status->waited_ms >= report->graph->config->stall_timeout_ms);
    Str waiter = STR("it");
    if (status->waiter)
        waiter =
            status->waiter->name.len ? status->waiter->name : str_from(status->waiter->class->name);
    buffer_printf(out, "%.*s has waited %s for %s", STR_ARG(waiter),
                  amount_duration(status->waited_ms).text, status->waiting_for);
    return true;
}

static void append_stage(const JobReport *report, Buffer *out) {
    if (report->status.phase != PHASE_RUNNING || !report->is_snapshotting) {
        buffer_append_text(out, job_phase_name(report->status.phase));
        return;
    }
    buffer_append_text(out, "snapshot");
    if (report->snapshot_share >= 0)
        buffer_printf(out, " %d%%", (int)(report->snapshot_share * 100));
    if (report->snapshot_left_ms >= 0)
        buffer_printf(out, ", %s left", amount_duration(report->snapshot_left_ms).text);
}

void job_report_progress(const JobReport *report, Buffer *out) {
    const Sample *now = job_report_past(report, 0);
    append_stage(report, out);
    buffer_printf(out, " | %s read, %s/s", amount_of((uint64_t)report->rows_read, "row").text,
                  amount_count((uint64_t)(now->read_per_second + 0.5)).text);
    if (now->lag_ms >= 0)
        buffer_printf(out, " | lag %s", amount_duration(now->lag_ms).text);
    if (report->dead_letters)
        buffer_printf(out, " | %s set aside", amount_count((uint64_t)report->dead_letters).text);
    if (report->status.checkpoints && job_config_resumes(report->graph->config)) {
        int64_t age_ms = MAX(now->time_ms - report->status.recent[0].ended_ms, 0);
        buffer_printf(out, " | checkpoint %s ago", amount_duration(age_ms / 1000 * 1000).text);
    }
}

void job_report_totals(const JobReport *report, Buffer *out) {
    buffer_printf(out, "%s read, %s sent to its sinks",
                  amount_of((uint64_t)report->rows_read, "row").text,
                  amount_count((uint64_t)report->rows_written).text);
    if (report->dead_letters)
        buffer_printf(out, ", %s set aside", amount_count((uint64_t)report->dead_letters).text);
    if (report->status.restarts)
        buffer_printf(out, ", %s", amount_of((uint64_t)report->status.restarts, "restart").text);
}
