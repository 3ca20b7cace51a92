// checkup.h: what `millrace check` finds out about a job. All of it lives in the arena.
#pragma once

#include "vector/table_version.h"

typedef struct {
    bool is_fault; // Otherwise the job would start, but is at risk.
    Str subject;
    Str message;
    Str advice;
    StrList mends; // SQL statements for the subject's server.
} Finding;

typedef ARRAY(const TableVersion *) TableVersions;

typedef struct {
    Arena *arena;
    Str subject; // What is being checked.
    ARRAY(Finding) findings;
    // A pipeline's source lists its tables here, and its sink finds its targets.
    TableVersions tables;
} Checkup;

void checkup_fault(Checkup *checkup, const Error *fault);
void checkup_warn(Checkup *checkup, const Error *risk);
PRINTF_LIKE(2) void checkup_mend(Checkup *checkup, const char *sql, ...); // For the last finding.
