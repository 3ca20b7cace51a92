// job_list.h: the jobs that a session has started, and the one place where it waits for them. Only
// job_list_interrupt may be called from another thread.
#pragma once

#include "engine/monitor.h"
#include "engine/results.h"
#include "plan/planner.h"
#include "runtime/job.h"
#include "sql/source_text.h"

typedef enum { STATE_RUNNING, STATE_FINISHED, STATE_STOPPED, STATE_FAILED } JobState;

typedef struct {
    Str id;
    Str name;
    JobState state;
    int64_t started_ms; // Since 1970.
} JobSummary;

// What has gone wrong since the last job_list_forget_trouble.
typedef struct {
    bool failed;
    bool cut_short; // An interrupt left a bounded job unfinished, or cancelled any job.
} JobTrouble;

typedef struct {
    Arena *arena; // Holds the rest, and is kept until the job ends.
    Str name;
    const Graph *graph;
    Results *results; // NULL unless it is a query.
    TableReferences references;
    bool foreground; // Wait for its end.
} JobRequest;

typedef struct JobList JobList;

JobList *job_list_new(const FrontEnd *front_end, const SourceTexts *texts);
void job_list_free(JobList **list); // Once no job runs.

Monitor *job_list_monitor(const JobList *list);
CheckpointFolders *job_list_folders(const JobList *list);

// These report errors themselves, and record them as trouble.
void job_list_run(JobList *list, const JobRequest *request);
void job_list_collect(JobList *list); // Deals with the jobs that have ended, without waiting.
void job_list_wait_for_all(JobList *list, bool stop_first);

// By id or by name. Waits for its last checkpoint.
MUST_USE bool job_list_stop(JobList *list, Str wanted, Error *err);
// The same, and then copies that checkpoint to a new folder in `parent`.
MUST_USE bool job_list_stop_with_savepoint(JobList *list, Str wanted, Str parent, Str *path,
                                           Error *err);

// The first stops what is being waited for, or in a script every job. The second cancels instead.
void job_list_interrupt(JobList *list);

JobTrouble job_list_trouble(const JobList *list);
void job_list_forget_trouble(JobList *list); // And interrupts.

size_t job_list_count(const JobList *list);
const JobSummary *job_list_at(const JobList *list, size_t position);
