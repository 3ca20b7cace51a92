// session.h: runs statements and scripts. It holds the catalog, the settings and the jobs, and is
// the one API under the command line and the shell. Only session_interrupt may be called from
// another thread. Errors go to the front end's `report`.
#pragma once

#include "base/option.h"
#include "engine/monitor.h"

// From best to worst.
typedef enum {
    SESSION_OK,
    SESSION_QUIT,      // A QUIT statement ended the text.
    SESSION_CUT_SHORT, // An interrupt left work unfinished.
    SESSION_FAILED,    // A job failed, or a check of it found a fault.
    SESSION_REFUSED,   // A statement or a setting is wrong.
} SessionStatus;

typedef enum {
    SCRIPT_RUN,
    SCRIPT_INIT, // May define and set, but start no job.
} ScriptMode;

// What becomes of each job. Unless it is run, statements that only show something are passed over.
typedef enum {
    PURPOSE_RUN,
    PURPOSE_EXPLAIN, // With a checkpoint folder, it also says which state the job would keep.
    PURPOSE_CHECK,
    PURPOSE_VERIFY,
} SessionPurpose;

// All of this must outlive the session.
typedef struct {
    const FrontEnd *front_end;
    Settings settings;        // What RESET goes back to.
    Settings variables;       // For ${name}.
    Str checkpoint_dir;       // Unless empty, it overrides the settings.
    Str cluster;              // Unless empty, the address of the Flink gateway that runs the jobs.
    const char *catalog_path; // NULL if there is no catalog file.
    bool stores_definitions;  // In that file, except those of an init file.
    SessionPurpose purpose;
    StrList resnapshot_tables;
    bool repairs; // For PURPOSE_VERIFY.
} SessionOptions;

typedef struct Session Session;

Session *session_new(const SessionOptions *options); // NULL if a setting or the catalog is refused.
void session_free(Session **session);                // After session_finish.

// Runs statements until one goes wrong. Unbounded jobs go on running after it returns.
SessionStatus session_run(Session *session, Str name, Str text, ScriptMode mode);
// The same for a YAML job.
SessionStatus session_run_pipeline(Session *session, Str name, Str text);
// Waits for every job, after asking each to stop if `stop_jobs`.
SessionStatus session_finish(Session *session, bool stop_jobs);

// The first call stops a script's jobs, or a shell's current statement, with a last checkpoint.
// The second cancels them.
void session_interrupt(Session *session);
// For a shell between statements: reports the jobs that have ended, and forgets interrupts.
void session_collect(Session *session);
Monitor *session_monitor(const Session *session);
size_t session_running_jobs(const Session *session);

// What may stand at the cursor, which is an offset in the text of unfinished statements.
typedef struct {
    size_t start;  // Each word would replace the text from here to the cursor.
    StrList words; // In order, in the arena.
} Completions;

Completions session_complete(const Session *session, Arena *arena, Str text, size_t cursor);
