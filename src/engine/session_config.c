#include "engine/session_config.h"

#include <uv.h>

#include "base/log.h"
#include "base/suggest.h"

enum { MAX_PARALLELISM = 128, UNSET = -1 };

#define CHECKPOINT_DIR "execution.checkpointing.dir"
#define STATE_BACKEND "state.backend.type"

enum { DEFAULT_SPILL_LIMIT = 192 << 20 };

// The settings as written. Those outside `session` need more than parsing.
typedef struct {
    SessionConfig session;
    Str time_zone;
    Str state_backend;
    int64_t table_parallelism;
    unsigned restart_spelling;
    unsigned unused_choice; // For keys whose every accepted value describes what we do anyway.
} Written;

// In the order of the choices of restart-strategy.type.
static const RestartStrategy restart_strategies[] = {
    RESTART_BACKOFF, RESTART_BACKOFF, RESTART_FIXED_DELAY, RESTART_FIXED_DELAY,
    RESTART_NONE,    RESTART_NONE,    RESTART_NONE,
};

const Option session_options[] = {
    {.key = "pipeline.name", FIELD(Written, session.job.name), .doc = "The job's name."},
    {.key = "execution.runtime-mode",
     .old_key = "execution.type",
     CHOICE_FIELD(Written, session.job.mode, "streaming", "batch"),
     .fallback = "streaming",
     .doc = "Batch needs bounded sources, and gives only final rows."},
    {.key = "parallelism.default",
     FIELD(Written, session.job.parallelism),
     .fallback = "1",
     .min = 1,
     .max = MAX_PARALLELISM,
     .doc = "Instances of each keyed operator, and readers of a snapshot."},
    {.key = "table.exec.resource.default-parallelism",
     FIELD(Written, table_parallelism),
     .fallback = "-1",
     .min = UNSET,
     .max = MAX_PARALLELISM,
     .doc = "If positive, it overrides parallelism.default."},
    {.key = "table.local-time-zone",
     FIELD(Written, time_zone),
     .doc = "The zone of TIMESTAMP_LTZ values. The default is the system's."},
    {.key = "table.dml-sync",
     FIELD(Written, session.dml_sync),
     .fallback = "false",
     .doc = "Wait for an unbounded INSERT too, before the next statement."},

    {.key = CHECKPOINT_DIR,
     .old_key = "state.checkpoints.dir",
     FIELD(Written, session.job.checkpoint_dir),
     .doc = "A local folder for checkpoints, from which the job resumes."},
    {.key = "execution.checkpointing.interval",
     DURATION_FIELD(Written, session.job.checkpoint_interval_ms),
     .doc = "Time between checkpoints: one second if there is a folder. Each flushes the sinks."},
    {.key = "execution.checkpointing.timeout",
     DURATION_FIELD(Written, session.job.checkpoint_timeout_ms),
     .fallback = "10min",
     .min = 1,
     .doc = "How long a checkpoint may take, or be held up by a server that does not answer."},
    {.key = "execution.checkpointing.min-pause",
     DURATION_FIELD(Written, session.job.checkpoint_min_pause_ms),
     .fallback = "0",
     .doc = "The least time from the end of a checkpoint to the next."},
    {.key = "execution.checkpointing.mode",
     CHOICE_FIELD(Written, unused_choice, "EXACTLY_ONCE", "AT_LEAST_ONCE"),
     .fallback = "EXACTLY_ONCE",
     .doc = "Checkpoints are always exact, which satisfies both."},
    {.key = "execution.checkpointing.savepoint-dir",
     .old_key = "state.savepoints.dir",
     FIELD(Written, session.savepoint_dir),
     .doc = "A local folder, in which STOP JOB WITH SAVEPOINT makes each savepoint."},
    {.key = "execution.state-recovery.path",
     .old_key = "execution.savepoint.path",
     FIELD(Written, session.job.savepoint),
     .doc = "A savepoint to start from, unless the job's checkpoint came from it and is later."},
    {.key = "execution.state-recovery.ignore-unclaimed-state",
     .old_key = "execution.savepoint.ignore-unclaimed-state",
     FIELD(Written, session.job.ignore_unclaimed_state),
     .fallback = "false",
     .doc = "Resume even if the checkpoint holds state that the job no longer has."},
    {.key = STATE_BACKEND,
     .old_key = "state.backend",
     FIELD(Written, state_backend),
     .fallback = "hashmap",
     .doc =
         "With rocksdb, state that does not fit in memory goes to disk. Any other value keeps it "
         "all in memory."},
    {.key = "state.backend.memory-limit",
     SIZE_FIELD(Written, session.job.state_memory_limit),
     .doc = "The memory that a job's state may take. Unset, three quarters of the machine's or "
            "container's; with rocksdb, 192 MB."},
    {.key = "state.backend.rocksdb.localdir",
     FIELD(Written, session.job.spill_dir),
     .doc = "Where RocksDB works. Unset, in the checkpoint folder, or else the temporary one."},

    {.key = "debug.file-batch-lines",
     FIELD(Written, session.job.debug_batch_lines),
     .doc = "For tests: a batch from a file has at most this many lines."},
    {.key = "debug.stop-after-batches",
     FIELD(Written, session.job.debug_stop_after_batches),
     .doc = "For tests: once a source has emitted this many batches, the job stops with a "
            "checkpoint. A bounded one then exits 128."},

    {.key = "restart-strategy.type",
     .old_key = "restart-strategy",
     CHOICE_FIELD(Written, restart_spelling, "exponential-delay", "exponentialdelay", "fixed-delay",
                  "fixeddelay", "none", "off", "disable"),
     .fallback = "exponential-delay",
     .doc = "How a job with a checkpoint folder restarts after an error that may pass."},
    {.key = "restart-strategy.fixed-delay.attempts",
     FIELD(Written, session.job.restart_attempts),
     .fallback = "1",
     .doc = "Restarts before the job fails, with fixed-delay."},
    {.key = "restart-strategy.fixed-delay.delay",
     DURATION_FIELD(Written, session.job.restart_delay_ms),
     .fallback = "1s",
     .doc = "The wait before each of those."},

    {.key = "pipeline.auto-watermark-interval",
     DURATION_FIELD(Written, session.job.watermark_interval_ms),
     .fallback = "200ms",
     .doc = "A watermark that has moved by no more than this waits as long before it is sent."},
    {.key = "table.exec.source.idle-timeout",
     DURATION_FIELD(Written, session.job.idle_timeout_ms),
     .fallback = "0",
     .doc = "A table with no row for this long stops holding back the watermark; 0 is never."},
    {.key = "table.exec.state.ttl",
     DURATION_FIELD(Written, session.job.state_ttl_ms),
     .fallback = "0",
     .doc = "Keyed state that is not updated for this long may be dropped; 0 is never."},
    {.key = "table.exec.sink.not-null-enforcer",
     CHOICE_FIELD(Written, session.job.not_null_enforcer, "ERROR", "DROP"),
     .fallback = "ERROR",
     .doc = "What a NULL for a sink's NOT NULL column does."},
    {.key = "table.exec.sink.type-length-enforcer",
     CHOICE_FIELD(Written, session.job.length_enforcer, "IGNORE", "TRIM_PAD", "ERROR"),
     .fallback = "IGNORE",
     .doc = "What text or bytes of the wrong length for a sink's column do."},
    {.key = "table.exec.sink.upsert-materialize",
     CHOICE_FIELD(Written, session.job.upsert_materialize, "AUTO", "NONE", "FORCE"),
     .fallback = "AUTO",
     .doc = "Whether changes are put in order by the sink's key; AUTO if it is not the query's."},
    {.key = "table.exec.source.cdc-events-duplicate",
     FIELD(Written, session.job.cdc_events_duplicate),
     .fallback = "false",
     .doc = "Repair a change stream that may repeat events, by its primary key."},
    {.key = "table.dynamic-table-options.enabled",
     FIELD(Written, session.job.options_hints_enabled),
     .fallback = "true",
     .doc = "Whether OPTIONS hints are allowed."},
    {.key = "table.sql-dialect",
     CHOICE_FIELD(Written, unused_choice, "default"),
     .fallback = "default",
     .doc = "No other dialect is supported."},
    {.key = "table.exec.legacy-cast-behaviour",
     CHOICE_FIELD(Written, unused_choice, "DISABLED"),
     .fallback = "DISABLED",
     .doc = "The casts of Flink before 1.15 are not supported."},

    {.key = "execution.dead-letter.path",
     FIELD(Written, session.job.dead_letter_path),
     .doc =
         "A JSON Lines file for rows that cannot be parsed, computed or written, with the reason. "
         "Without it, such a row fails the job."},
    {.key = "execution.stall-timeout",
     DURATION_FIELD(Written, session.job.stall_timeout_ms),
     .fallback = "15s",
     .min = 1,
     .doc = "A job that has waited this long for one thing says so, and counts as unhealthy."},
    {.key = "execution.verify.patience",
     DURATION_FIELD(Written, session.verify_patience_ms),
     .fallback = "5s",
     .doc = "How long verify lets a change be on its way, beyond the sink's flush interval, before "
            "it counts the row as different. Keep it above the job's lag."},
    {.key = "execution.progress-interval",
     DURATION_FIELD(Written, session.job.progress_interval_ms),
     .fallback = "30s",
     .doc = "Time between log lines of progress, where there is no terminal; 0 is none."},

    {.key = "table.display.max-column-width",
     .old_key = "sql-client.display.max-column-width",
     FIELD(Written, session.max_column_width),
     .fallback = "30",
     .min = 4,
     .max = 100000,
     .doc = "Longer text is cut short in a table of results."},
    {.key = "sql-client.execution.result-mode",
     .old_key = "execution.result-mode",
     CHOICE_FIELD(Written, session.result_mode, "table", "changelog", "tableau"),
     .fallback = "table",
     .doc = "How the shell shows a streaming query: its rows as they are now, its last changes, or "
            "every change as scrolling text. Outside the shell it is always the last."},
    {.key = "sql-client.display.print-time-cost",
     FIELD(Written, session.prints_time),
     .fallback = "true",
     .doc = "Whether the shell says how long a query took."},

    {.key = "table.exec.emit.*", .refusal = "windows do not fire early or late"},
    {.key = "table.cdas.scan.newly-added-table.enabled",
     FIELD(Written, session.copies_new_tables),
     .fallback = "false",
     .doc = "scan.newly-added-table.enabled for every CREATE DATABASE AS."},

    {.key = "execution.checkpointing.num-retained",
     .old_key = "state.checkpoints.num-retained",
     .no_effect = true},
    {.key = "execution.checkpointing.*", .no_effect = true},
    {.key = "restart-strategy.*", .no_effect = true},
    {.key = "state.backend.*", .no_effect = true},
    {.key = "pipeline.*", .no_effect = true},
    {.key = "table.optimizer.*", .no_effect = true},
    {.key = "table.exec.mini-batch.*", .no_effect = true},
    {.key = "jobmanager.*", .no_effect = true},
    {.key = "taskmanager.*", .no_effect = true},
    {.key = "yarn.*", .no_effect = true},
    {.key = "kubernetes.*", .no_effect = true},
    {.key = "rest.*", .no_effect = true},
    {.key = "env.java.*", .no_effect = true},
    {0},
};

static const Option *find_option(Str key) {
    return options_find((const Option *const[]){session_options, NULL}, key);
}

Str session_config_key(Str key) {
    const Option *option = find_option(key);
    bool is_old = option && option->old_key && str_is(key, option->old_key);
    return is_old ? str_from(option->key) : key;
}

static bool read_time_zone(Str name, const TimeZone **out, Error *err) {
    if (name.data && !str_is(name, "default"))
        return time_zone_find(str_trim(name), out, err);
    *out = time_zone_system();
    return true;
}

static bool read_folder(Str url, Str *path, Error *err) {
    Str scheme;
    Str rest;
    *path = url;
    if (str_cut(url, STR("://"), &scheme, &rest)) {
        if (!str_is_nocase(scheme, "file")) {
            error_set(err, (Span){0}, "checkpoints cannot be kept on %.*s://", STR_ARG(scheme));
            return WITH_HINT(err, "Name a local folder, here or with --checkpoint-dir.");
        }
        *path = rest;
    } else if (str_starts_with(url, STR("file:/"))) {
        *path = str_slice(url, strlen("file:"), url.len);
    }
    return true;
}

// A job file from Flink often names a remote one, and needs it only to take a savepoint.
static void read_savepoint_dir(Str *folder) {
    Error remote;
    if (read_folder(*folder, folder, &remote))
        return;
    log_notice("the folder for savepoints is remote, so only a Flink cluster can use it");
    *folder = (Str){0};
}

static void read_state_backend(Str name, JobConfig *job) {
    job->state_spills = strcasestr(name.data, "rocksdb") || str_is_nocase(name, "forst");
    if (job->state_memory_limit > 0)
        return;
    uint64_t machine = uv_get_total_memory();
    uint64_t allowed = uv_get_constrained_memory();
    uint64_t available = allowed ? MIN(allowed, machine) : machine;
    job->state_memory_limit =
        job->state_spills ? DEFAULT_SPILL_LIMIT : (int64_t)(available / 4 * 3);
}

// Those that session_config_remark has spoken of need no second notice.
static Settings without_remarked(Arena *arena, const Settings *settings) {
    Settings kept = {0};
    for (size_t i = 0; i < settings->count; i++) {
        const Option *option = find_option(settings->items[i].key);
        if (option && !option->no_effect)
            ARRAY_PUSH(arena, &kept, settings->items[i]);
    }
    return kept;
}

bool session_config_read(Arena *arena, const Settings *settings, Str checkpoint_dir,
                         SessionConfig *out, Error *err) {
    Written written = {.session.job.checkpoint_interval_ms = UNSET};
    JobConfig *job = &written.session.job;
    Settings effective = without_remarked(arena, settings);
    TRY(options_read(arena, session_options, &effective, &written, err));
    TRY(read_time_zone(written.time_zone, &job->time_zone, err));
    read_state_backend(written.state_backend, job);

    if (checkpoint_dir.len && job->checkpoint_dir.len)
        log_notice("option \"" CHECKPOINT_DIR "\" is overridden by --checkpoint-dir");
    Str folder = checkpoint_dir.len ? checkpoint_dir : job->checkpoint_dir;
    TRY(read_folder(folder, &job->checkpoint_dir, err));
    TRY(read_folder(job->savepoint, &job->savepoint, err));
    read_savepoint_dir(&written.session.savepoint_dir);
    if (job->checkpoint_interval_ms == UNSET)
        job->checkpoint_interval_ms = folder.len ? DEFAULT_CHECKPOINT_INTERVAL_MS : 0;

    if (written.table_parallelism > 0)
        job->parallelism = written.table_parallelism;
    job->restart_strategy = restart_strategies[written.restart_spelling];
    *out = written.session;
    return true;
}

static Str nearest_key(Str key) {
    Suggestion suggestion = {.given = key};
    for (const Option *option = session_options; option->key; option++)
        if (!strchr(option->key, '*'))
            suggestion_offer(&suggestion, str_from(option->key));
    return suggestion.best;
}

void session_config_remark(const Setting *setting) {
    const Option *option = find_option(setting->key);
    if (option && !option->no_effect)
        return;
    CLEANUP(arena_free) Arena *scratch = arena_new();
    // A misspelt key may also fall among those that a pattern accepts.
    Str nearest = !option || strchr(option->key, '*') ? nearest_key(setting->key) : (Str){0};
    if (option && nearest.len == 0) {
        log_no_effect("setting", str_excerpt(scratch, setting->key));
        return;
    }
    log_notice("%ssetting \"%s\" has no effect in Millrace%s", option ? "" : "unknown ",
               str_excerpt(scratch, setting->key).data,
               nearest.len ? str_format(scratch, "; did you mean \"%s\"?", nearest.data).data : "");
}
