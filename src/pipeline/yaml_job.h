// yaml_job.h: a Flink CDC job file, checked and planned.
#pragma once

#include "plan/planner.h"
#include "sql/parser.h"

// The planner's config gives the defaults for what the `pipeline` block leaves out.
MUST_USE bool yaml_job_plan(const Planner *planner, const Script *file, const Graph **out,
                            Error *err);

typedef struct {
    const char *title;
    const Option *options;
} YamlBlock;

extern const YamlBlock yaml_blocks[]; // For the reference pages. Ends with {0}.
