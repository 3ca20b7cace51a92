// monitor.h: a thread that samples the running jobs once a second, shows or logs their progress,
// and warns of those that have stalled.
#pragma once

#include "engine/front_end.h"
#include "engine/job_report.h"

typedef struct Monitor Monitor;

Monitor *monitor_new(const FrontEnd *front_end); // Its thread starts with the first job.
void monitor_free(Monitor **slot);

// It borrows the report between these two. `is_awaited` is false for a shell's background job.
void monitor_watch(Monitor *monitor, JobReport *report, bool is_awaited);
void monitor_forget(Monitor *monitor, const JobReport *report);

typedef ARRAY(const JobReport *) JobReports;

// From any thread. The reports hold still during the call, so it must not block.
void monitor_visit(Monitor *monitor, void (*visit)(const JobReports *reports, Buffer *out),
                   Buffer *out);
