#include "connectors/cdc/source_metrics.h"

#include "base/clock.h"

static const MetricClass fetch_lag = {
    "currentFetchEventTimeLag", METRIC_GAUGE,
    "Time from a commit on any table to its reading; 0 in the snapshot.", METRIC_MILLISECONDS};
static const MetricClass emit_lag = {
    "currentEmitEventTimeLag", METRIC_GAUGE,
    "Time from the last change to its leaving the source; 0 in the snapshot.", METRIC_MILLISECONDS};
static const MetricClass idle_time = {"sourceIdleTime", METRIC_AGE,
                                      "Time since the source last emitted a row."};
static const MetricClass tables_done = {"numTablesSnapshotted", METRIC_GAUGE,
                                        "Tables with nothing left for the snapshot to read."};
static const MetricClass tables_left = {"numTablesRemaining", METRIC_GAUGE,
                                        "Tables whose snapshot is not complete."};
static const MetricClass snapshotting = {"isSnapshotting", METRIC_GAUGE,
                                         "1 until the table's snapshot is complete."};
static const MetricClass streaming = {"isStreamReading", METRIC_GAUGE,
                                      "1 once all of the table's changes pass straight on."};
static const MetricClass ranges_processed = {"numSnapshotSplitsProcessed", METRIC_COUNTER,
                                             "Ranges that this process has emitted."};
static const MetricClass ranges_finished = {"numSnapshotSplitsFinished", METRIC_GAUGE,
                                            "Ranges emitted, in earlier runs too."};
static const MetricClass ranges_left = {"numSnapshotSplitsRemaining", METRIC_GAUGE,
                                        "Ranges still to come, by the server's estimate."};
static const MetricClass rows_read = {"numSnapshotRowsRead", METRIC_GAUGE,
                                      "Rows that the snapshot has emitted, in earlier runs too."};
static const MetricClass rows_estimated = {"numSnapshotRowsEstimated", METRIC_GAUGE,
                                           "The table's rows, by the server's estimate."};
static const MetricClass start_time = {"snapshotStartTime", METRIC_GAUGE,
                                       "When this process began on the table, since 1970.",
                                       METRIC_MILLISECONDS};
static const MetricClass end_time = {"snapshotEndTime", METRIC_GAUGE,
                                     "When its snapshot ended, since 1970; 0 until then.",
                                     METRIC_MILLISECONDS};

LagMetrics lag_metrics_new(Operator *source) {
    LagMetrics metrics = {operator_metric(source, &fetch_lag, (Str){0}),
                          operator_metric(source, &emit_lag, (Str){0}),
                          operator_metric(source, &idle_time, (Str){0})};
    metric_set(metrics.last_row, clock_epoch_ms());
    return metrics;
}

static Metric *table_metric(Operator *source, const MetricClass *class, TableName table) {
    CLEANUP(buffer_free) Buffer name = {0};
    buffer_printf(&name, "%.*s.%.*s", TABLE_ARG(table));
    return operator_metric(source, class, buffer_str(&name));
}

static Metric *metric_of(const UnreadTable *table, const MetricClass *class) {
    return table_metric(table->source, class, table->key.table);
}

void metrics_note_streaming(Operator *source, TableName table) {
    const CdcConfig *config = source->node->config;
    metric_set(table_metric(source, &snapshotting, table), 0);
    metric_set(table_metric(source, &streaming, table), config->startup != STARTUP_SNAPSHOT);
}

static void note_progress(const UnreadTable *table) {
    const CdcConfig *config = table->source->node->config;
    int64_t rows = table->done ? table->rows : MAX(table->estimated_rows, table->rows);
    int64_t ranges = config->chunked ? (rows - table->rows) / config->chunk_rows + 1 : 1;
    metric_set(metric_of(table, &rows_read), table->rows);
    metric_set(metric_of(table, &rows_estimated), rows);
    metric_set(metric_of(table, &ranges_finished), table->ranges);
    metric_set(metric_of(table, &ranges_left), table->done ? 0 : ranges);
}

void metrics_note_unread(const UnreadTable *table) {
    metric_set(metric_of(table, &snapshotting), 1);
    metric_set(metric_of(table, &streaming), 0);
    metric_set(metric_of(table, &end_time), 0);
    metric_add(metric_of(table, &ranges_processed), 0);
    note_progress(table);
}

void metrics_note_start(const UnreadTable *table) {
    Metric *started = metric_of(table, &start_time);
    if (started->value == 0)
        metric_set(started, clock_epoch_ms());
}

void metrics_note_range(const UnreadTable *table) {
    metric_add(metric_of(table, &ranges_processed), 1);
    note_progress(table);
    if (!table->done)
        return;
    metric_set(metric_of(table, &end_time), clock_epoch_ms());
    metrics_note_streaming(table->source, table->key.table);
    metric_add(operator_metric(table->source, &tables_done, (Str){0}), 1);
    metric_add(operator_metric(table->source, &tables_left, (Str){0}), -1);
}

void metrics_note_tables(Operator *source, size_t captured, size_t unread) {
    metric_set(operator_metric(source, &tables_done, (Str){0}), (int64_t)(captured - unread));
    metric_set(operator_metric(source, &tables_left, (Str){0}), (int64_t)unread);
}
