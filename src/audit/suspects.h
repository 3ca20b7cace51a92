// suspects.h: keys on which a target and its sources disagreed at one glance. While a job runs,
// most are only in flight, so each is watched until the two agree or plainly will not.
#pragma once

#include "audit/comparison.h"

typedef enum { ROW_IS_EXTRA, ROW_IS_MISSING, ROW_IS_CHANGED } RowFault;

typedef struct {
    RowFault fault;
    const Sighting *expected;
    const Sighting *stored;
    size_t key;
} Verdict;

// Start with the members down to `context`.
typedef struct {
    Comparison *comparison;
    bool seeks_extra;    // Otherwise it seeks the other two faults.
    int64_t patience_ms; // How long a change may take to arrive.
    bool mends;
    void (*convict)(void *context, const Verdict *verdict);
    void *context;

    uint64_t undecided; // Keys that never held still on either side.
    HashMap *watched;
} Suspects;

void suspects_free(Suspects *suspects);
bool suspects_add(Suspects *suspects, Str packed_key);         // False once it is time to settle.
MUST_USE bool suspects_settle(Suspects *suspects, Error *err); // Leaves none.
