// session_config.h: the keys of SET and -D, and what they decide.
#pragma once

#include "base/option.h"
#include "engine/front_end.h"
#include "runtime/job_config.h"

enum { DEFAULT_CHECKPOINT_INTERVAL_MS = 1000 };

typedef struct {
    JobConfig job;
    bool dml_sync; // An unbounded INSERT holds up the next statement too.
    bool copies_new_tables;
    Str savepoint_dir;
    int64_t verify_patience_ms;
    int64_t max_column_width;
    ResultMode result_mode;
    bool prints_time;
} SessionConfig;

extern const Option session_options[];

// The current spelling of a key, so that the last setting wins whichever spelling it uses.
Str session_config_key(Str key);

// Gives a notice for a key that has no effect. An unknown one is no error: Flink keeps any key.
void session_config_remark(const Setting *setting);

// `checkpoint_dir`, unless empty, takes the place of any that the settings name.
MUST_USE bool session_config_read(Arena *arena, const Settings *settings, Str checkpoint_dir,
                                  SessionConfig *out, Error *err);
