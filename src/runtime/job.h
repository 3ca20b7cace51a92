// job.h: runs a graph in the background: its tasks, its checkpoints, and its restarts.
#pragma once

#include "runtime/job_status.h"
#include "runtime/metrics.h"

typedef struct Job Job;

typedef enum {
    JOB_FINISHED, // It reached the end of its input, in this run or an earlier one.
    JOB_STOPPED,
    JOB_FAILED,
} JobOutcome;

// The checkpoint folders that a session has used, and which of their stores its jobs have taken.
// It holds a lock on each, and must outlive the jobs.
typedef struct CheckpointFolders CheckpointFolders;
CheckpointFolders *checkpoint_folders_new(void);
void checkpoint_folders_free(CheckpointFolders **folders);
// Says what the graph would make of its folder, which it neither locks nor changes.
MUST_USE bool checkpoint_folders_explain(CheckpointFolders *folders, const Graph *graph,
                                         Buffer *out, bool *fits, Error *err);

// The graph must outlive the job. Fails if its checkpoint is locked, is damaged, or does not fit
// the graph. `ended` is called once, on the job's thread, when job_wait would no longer block.
MUST_USE bool job_start(const Graph *graph, CheckpointFolders *folders,
                        void (*ended)(void *context), void *context, Job **out, Error *err);

// These two return at once, and may be called from any thread, but not from a signal handler.
void job_stop(Job *job);   // Takes a last checkpoint and flushes.
void job_cancel(Job *job); // Does neither. The outcome is JOB_STOPPED too.

// From any thread, until job_free.
void job_read_status(Job *job, JobStatus *out);
const Metric *job_metrics(const Job *job); // The head of the list.

JobOutcome job_wait(Job *job, Error *err);
// After job_wait, for a job with a checkpoint folder. It makes a new folder in `parent`.
MUST_USE bool job_make_savepoint(const Job *job, Arena *arena, Str parent, Str *path, Error *err);
void job_free(Job **job); // Cancels it and waits, if need be.
