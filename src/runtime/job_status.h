// job_status.h: how a job is doing at one moment, apart from its metrics.
#pragma once

#include "runtime/graph.h"

enum { KEPT_CHECKPOINT_RECORDS = 30 };

typedef enum { PHASE_STARTING, PHASE_RUNNING, PHASE_RESTARTING, PHASE_STOPPING } JobPhase;

typedef struct {
    uint64_t number;  // Counted from 1 in each run.
    int64_t ended_ms; // Since 1970.
    int64_t duration_ms;
    uint64_t bytes; // Of the state that it handed to the store.
} CheckpointRecord;

typedef struct {
    JobPhase phase;
    int64_t restarts;
    uint64_t checkpoints;
    CheckpointRecord recent[KEPT_CHECKPOINT_RECORDS]; // The latest first.

    // Whatever has held the job up for longest. The time is 0 if nothing does.
    int64_t waited_ms;
    const Node *waiter; // NULL if it is the job as a whole.
    char waiting_for[512];
} JobStatus;

const char *job_phase_name(JobPhase phase); // In lower case.
