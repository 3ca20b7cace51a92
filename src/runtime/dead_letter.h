// dead_letter.h: where a row goes that cannot be parsed, computed or written, if the job has an
// execution.dead-letter.path. Any of an operator's threads may call these.
#pragma once

#include "runtime/metrics.h"

extern const MetricClass dead_letters_metric;

static inline bool dead_letters_are_kept(const Operator *self) {
    return self->job->dead_letter_path.len > 0;
}

// Call these with the row's own fault in `err`. True means that the row has been set aside, and the
// operator goes on without it. Otherwise `err` is the error to fail with: the job keeps no dead
// letters, or their file cannot be written.
MUST_USE bool dead_letter_row(Operator *self, const Schema *schema, const Batch *batch, size_t row,
                              Error *err);
MUST_USE bool dead_letter_text(Operator *self, Str unparsed, Error *err);

// It must do nothing but make *out, which it may leave NULL and must leave so if it fails.
typedef bool (*BatchWork)(Operator *self, const Batch *input, Batch **out, Error *err);

// Does the work on an operator's input. Rows on which it fails are set aside, and treated as a
// filter would treat them: an update to such a row deletes the one that it replaces.
MUST_USE bool dead_letter_work(Operator *self, BatchWork work, const Batch *input, Batch **out,
                               Error *err);

// The rest is for the runtime.
typedef struct DeadLetterFile DeadLetterFile;

MUST_USE bool dead_letter_file_open(Arena *arena, Str path, DeadLetterFile **out, Error *err);
MUST_USE bool dead_letter_file_sync(DeadLetterFile *file, Error *err); // Accepts NULL.
