// session_parts.h: a session's insides, for the files that share its work. session.c takes
// statements as far as a plan, session_jobs.c decides what becomes of the plan, session_audit.c
// checks or verifies it, and session_answers.c answers the statements that run no job.
#pragma once

#include "audit/sweep.h"
#include "engine/cluster.h"
#include "engine/listing.h"
#include "engine/session.h"
#include "engine/session_config.h"

struct Session {
    Arena *arena;
    const SessionOptions *options;
    const FrontEnd *front_end;
    SourceTexts *texts;
    Catalog *catalog;
    Variables variables;
    Settings initial_settings;
    Settings settings;
    SessionConfig config;
    JobList *jobs;
    Cluster *cluster; // NULL if jobs run here.
    Script script;    // Past the statement that is being run.
    bool output_failed;
    ARRAY(const Graph *) plans; // Those that session_conclude needs.
    Roster *roster;             // Of the jobs that it has run.
    bool found_fault;
};

void session_report(const Session *session, const Error *err);
Planner session_planner(const Session *session, Arena *arena, const JobConfig *config);

// Runs the job, unless its statement or the session's options ask for something else.
MUST_USE bool session_submit(Session *session, JobRequest *job, bool explains, Error *err);
SessionStatus session_conclude(Session *session); // Once all statements have been submitted.
SessionStatus session_check(Session *session);
SessionStatus session_verify(Session *session);
MUST_USE bool session_stop_job(Session *session, Arena *arena, const Statement *stop, Error *err);

void session_describe_results(const Session *session, Results *results, ResultKind kind,
                              Schema schema);
MUST_USE bool session_show(Session *session, Arena *arena, Listing listing, Error *err);
// SHOW, DESCRIBE, HELP and a bare SET.
MUST_USE bool session_list(Session *session, Arena *arena, const Statement *statement, Error *err);
