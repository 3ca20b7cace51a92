// recovery.h: finds the store that a job resumes from. A checkpoint folder has a store for each job
// of a script, job-1.db, job-2.db and so on, and a job takes the one that is most like it, so that
// statements can be added, removed and edited between runs.
#pragma once

#include "runtime/job.h"
#include "state/store.h"

// Opens the job's store, or a new one. Refuses one whose state does not fit the graph.
// `state_folder` is for the operators' own files. It and the store's node list live in the arena.
MUST_USE bool recovery_claim_store(CheckpointFolders *folders, const Graph *graph, Arena *arena,
                                   Store **store, Str *state_folder, Error *err);
