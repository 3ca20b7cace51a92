// job_config.h: what SET and -D decide about a job. The engine fills it; all below only read it.
#pragma once

#include "base/values/time_zone.h"

typedef enum { RUNTIME_STREAMING, RUNTIME_BATCH } RuntimeMode;
typedef enum { RESTART_BACKOFF, RESTART_FIXED_DELAY, RESTART_NONE } RestartStrategy;
typedef enum { NOT_NULL_ERROR, NOT_NULL_DROP } NotNullEnforcer;
typedef enum { LENGTH_IGNORE, LENGTH_TRIM_PAD, LENGTH_ERROR } LengthEnforcer;
typedef enum { MATERIALIZE_AUTO, MATERIALIZE_NONE, MATERIALIZE_FORCE } UpsertMaterialize;

typedef struct Sweeper Sweeper; // See sweep.h.

typedef struct {
    Str name; // Empty unless the user gave one.
    RuntimeMode mode;
    int64_t parallelism;
    const TimeZone *time_zone;

    Str checkpoint_dir;             // Empty if the job keeps no checkpoints.
    int64_t checkpoint_interval_ms; // 0 is never. Without a folder, a checkpoint only flushes.
    int64_t checkpoint_timeout_ms;
    int64_t checkpoint_min_pause_ms;
    bool ignore_unclaimed_state;
    // A later statement of the script has an output of this job's, so a checkpoint that is only
    // like this job may be that statement's.
    bool output_recurs;

    Str savepoint; // To start from; or empty.
    // The folder is only there for the sake of savepoints, and does not outlive the process.
    bool checkpoints_are_temporary;

    StrList resnapshot_tables;   // As the user typed them.
    uint64_t resnapshot_request; // Tells this process's request from an earlier one's.
    const Sweeper *sweeper;

    Str dead_letter_path; // Empty if a bad row fails the job.
    int64_t stall_timeout_ms;
    int64_t progress_interval_ms; // Between log lines; 0 is none.

    RestartStrategy restart_strategy;
    int64_t restart_attempts; // These two are for RESTART_FIXED_DELAY.
    int64_t restart_delay_ms;

    int64_t watermark_interval_ms;
    int64_t idle_timeout_ms; // 0 is never.
    int64_t state_ttl_ms;    // 0 is for ever.
    int64_t state_memory_limit;
    bool state_spills;
    Str spill_dir; // May be empty.

    NotNullEnforcer not_null_enforcer;
    LengthEnforcer length_enforcer;
    UpsertMaterialize upsert_materialize;
    bool cdc_events_duplicate;
    bool options_hints_enabled;

    int64_t debug_batch_lines; // For both, 0 is no limit.
    int64_t debug_stop_after_batches;
} JobConfig;

// Whether a later process can go on from the job's checkpoints.
static inline bool job_config_resumes(const JobConfig *config) {
    return config->checkpoint_dir.len > 0 && !config->checkpoints_are_temporary;
}
