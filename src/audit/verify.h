// verify.h: `millrace verify`, for one target table.
#pragma once

#include "audit/copies.h"

typedef struct {
    Str key;     // id = 7
    Str problem; // missing, extra or changed.
    Str detail;  // Empty unless it is changed.
} Difference;

typedef struct {
    int64_t patience_ms; // Beyond the sink's flush interval.
    bool repairs;
    void (*report)(void *context, const Copy *copy, const Difference *borrowed);
    void *context;
} Verification;

typedef enum { COPY_IS_RIGHT, COPY_DIFFERS, COPY_FAILED, COPY_REFUSED } CopyOutcome;

// Logs a summary. A table that has been repaired is right. The last two outcomes fill the error.
CopyOutcome verify_copy(const Verification *verification, const Copy *copy, Error *err);
