// job_report.h: a running job's metrics, summed up for people: rates, lag, the progress of a
// snapshot, and the last few minutes of these. It is as of the last sample.
#pragma once

#include "runtime/job.h"

enum { HISTORY_SAMPLES = 600 };

typedef struct {
    int64_t total;
    double per_second;
} Flow;

// All instances of one node.
typedef struct {
    const Node *node;
    ColumnList inputs; // Positions in the report, which are all before this one's.
    bool is_sink;
    Flow rows_in;
    Flow rows_out;
    Flow busy_ms;
    Flow blocked_ms;
    int64_t state_bytes;
} NodeReport;

typedef struct {
    Str table;
    int64_t rows_read;
    int64_t rows_estimated;
    bool is_done;
} TableSnapshot;

typedef struct {
    int64_t time_ms; // Since 1970.
    double read_per_second;
    double written_per_second;
    int64_t lag_ms; // -1 if no source reports one.
} Sample;

typedef struct {
    Arena *arena;
    Str id;
    Str name;
    const Graph *graph;
    Job *job;
    int64_t started_ms; // On the steady clock, like the next.
    int64_t sampled_ms;

    JobStatus status;
    ARRAY(NodeReport) nodes;
    HashMap *positions; // Of each node.
    int64_t rows_read;
    int64_t rows_written;
    int64_t dead_letters;

    ARRAY(TableSnapshot) snapshots;
    bool is_snapshotting;
    Flow snapshot_rows;    // Its rate is smoothed.
    double snapshot_share; // 0 to 1; negative if it cannot be told. So too the next.
    int64_t snapshot_left_ms;

    Sample history[HISTORY_SAMPLES]; // A ring.
    size_t sample_count;
} JobReport;

// The report copies the names, and must be freed before the job.
JobReport *job_report_new(Str id, Str name, const Graph *graph, Job *job);
void job_report_free(JobReport **report);
void job_report_sample(JobReport *report);

size_t job_report_position(const JobReport *report, const Node *node);
const Sample *job_report_past(const JobReport *report, size_t age); // 0 is the latest; or NULL.

// Appends what the job waits for, if it has waited too long, and returns whether it has.
bool job_report_stall(const JobReport *report, const JobStatus *status, Buffer *out);
void job_report_progress(const JobReport *report, Buffer *out); // One line, without its end.
void job_report_totals(const JobReport *report, Buffer *out);
