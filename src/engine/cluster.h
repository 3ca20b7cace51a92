// cluster.h: runs a script's jobs on an Apache Flink cluster. They are gathered first, so that what
// Flink cannot do is refused before anything is submitted.
#pragma once

#include "engine/job_list.h"

typedef struct Cluster Cluster;

MUST_USE bool cluster_new(Str address, const SourceTexts *texts, Cluster **out, Error *err);
void cluster_free(Cluster **cluster);

// The settings without the remote folders among them, which only the cluster has to reach.
Settings cluster_local_settings(Arena *arena, const Settings *settings);
bool cluster_refuse(const char *kind_of_job, Error *err); // Returns false.

// Translates a planned job. With `hands_over`, it is to go on from its checkpoint folder.
MUST_USE bool cluster_add(Cluster *cluster, JobRequest *request, const Statement *statement,
                          const Settings *settings, bool hands_over, Error *err);
void cluster_describe(const Cluster *cluster, Buffer *out); // As a script, with secrets masked.

typedef enum {
    CLUSTER_DONE,
    CLUSTER_CUT_SHORT, // An interrupt left a bounded job unfinished, or cancelled any job.
    CLUSTER_FAILED,
    CLUSTER_REFUSED, // By Flink, before anything was submitted.
} ClusterOutcome;

// Submits the jobs in order, and waits for all. The last two outcomes fill the error.
ClusterOutcome cluster_run(Cluster *cluster, Error *err);
// From any thread. The first call stops the jobs with a savepoint, and after a second those
// that are not yet being stopped are cancelled.
void cluster_interrupt(Cluster *cluster);
