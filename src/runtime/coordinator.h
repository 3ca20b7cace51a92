// coordinator.h: one attempt to run a job. It lays the graph out as tasks, takes checkpoints until
// the input ends or the job is stopped, and cancels every task when one fails.
#pragma once

#include "runtime/control.h"
#include "runtime/job.h"

// Runs on the job's thread. After it, `control->attempt` tells how far the attempt got.
JobOutcome coordinator_run(Control *control, Error *err);
