// splits.h: a source that reads several streams at once, such as a topic's partitions, says which
// of them each batch is from. Its table's watermark, which is made in the same task, is then the
// least of theirs.
#pragma once

#include "runtime/operator.h"

typedef struct {
    bool has_ended;
    bool is_caught_up;    // It had no more rows when it was last read.
    int64_t active_at_ms; // The steady time of its last rows, or of its discovery.
    int64_t watermark_ms; // The watermark operator's own. It starts as 0.
} Split;

// Empty for any other source.
typedef struct {
    ARRAY(Split) all; // In an arena of the source's.
    size_t current;   // Of the batch that is being emitted.
} Splits;

Splits *operator_splits(const Operator *self); // Of the source that heads the operator's task.
