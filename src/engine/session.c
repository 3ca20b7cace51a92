#include "engine/session.h"

#include "base/log.h"
#include "catalog/catalog.h"
#include "engine/session_parts.h"
#include "pipeline/create_as.h"
#include "pipeline/yaml_job.h"

void session_report(const Session *session, const Error *err) {
    CLEANUP(buffer_free) Buffer rendered = {0};
    source_texts_render(session->texts, err, &rendered);
    session->front_end->report(buffer_str(&rendered));
}

// Settings.

static Settings copy_settings(Arena *arena, const Settings *settings) {
    Settings copy = {0};
    for (size_t i = 0; i < settings->count; i++)
        ARRAY_PUSH(arena, &copy, settings->items[i]);
    return copy;
}

// Leaves the session as it was if they are refused.
static bool adopt_settings(Session *session, Settings settings, Error *err) {
    Settings own = session->options->cluster.len > 0
                       ? cluster_local_settings(session->arena, &settings)
                       : settings;
    TRY(session_config_read(session->arena, &own, session->options->checkpoint_dir,
                            &session->config, err));
    session->settings = settings;
    return true;
}

static bool set(Session *session, const Setting *written, Error *err) {
    Setting setting = *written;
    setting.key = str_copy(session->arena, session_config_key(written->key));
    setting.value = str_copy(session->arena, written->value);
    TRY(variables_expand(session->arena, &session->variables, &setting, err));
    session_config_remark(&setting);
    if (setting.unresolved)
        return true;
    Settings settings = copy_settings(session->arena, &session->settings);
    settings_put(session->arena, &settings, setting);
    return adopt_settings(session, settings, err) || WITH_SPAN(err, setting.span);
}

static bool reset(Session *session, const Settings *keys, Error *err) {
    if (keys->count == 0)
        return adopt_settings(session, session->initial_settings, err);
    Str key = session_config_key(keys->items[0].key);
    const Setting *initial = settings_find(&session->initial_settings, key);
    Settings settings = copy_settings(session->arena, &session->settings);
    settings_remove(&settings, key);
    if (initial)
        settings_put(session->arena, &settings, *initial);
    return adopt_settings(session, settings, err);
}

static bool apply_initial_settings(Session *session, Error *err) {
    const Settings *given = &session->options->settings;
    TRY(adopt_settings(session, (Settings){0}, err));
    for (size_t i = 0; i < given->count; i++)
        TRY(set(session, &given->items[i], err));
    session->initial_settings = session->settings;
    return true;
}

// Statements.

Planner session_planner(const Session *session, Arena *arena, const JobConfig *config) {
    return (Planner){
        .arena = arena,
        .catalog = session->catalog,
        .variables = &session->variables,
        .config = arena_copy(arena, config, sizeof *config), // A later SET must not reach the job.
    };
}

static size_t target_count(const Statement *job) {
    return job->inserts.count + job->creates.count;
}

static Str target_name(const Statement *job, size_t index) {
    const AstNames *name = index < job->inserts.count
                               ? &job->inserts.items[index].table
                               : &job->creates.items[index - job->inserts.count]->name;
    return name->items[name->count - 1].text;
}

static bool share_output(const Statement *job, const Statement *other) {
    if (other->kind != job->kind || other->explain)
        return false;
    for (size_t i = 0; i < target_count(job); i++)
        for (size_t j = 0; j < target_count(other); j++)
            if (str_equal(target_name(job, i), target_name(other, j)))
                return true;
    return job->kind == STATEMENT_QUERY;
}

// Whether the rest of the script has another job that writes where this one does.
static bool output_recurs(const Statement *job, Script rest) {
    for (;;) {
        CLEANUP(arena_free) Arena *arena = arena_new();
        Statement *later;
        Error reported_when_reached;
        if (!parser_next(arena, &rest, &later, &reported_when_reached) || !later)
            return false;
        if (share_output(job, later))
            return true;
    }
}

static Str name_inserts(Arena *arena, const Statement *job) {
    CLEANUP(buffer_free) Buffer name = {0};
    for (size_t i = 0; i < target_count(job); i++) {
        buffer_append_text(&name, i ? ", " : "INSERT INTO ");
        buffer_append_str(&name, str_excerpt(arena, target_name(job, i)));
    }
    return str_copy(arena, buffer_str(&name));
}

// A script that is only looked at still needs its tables, for the statements that follow.
static bool create_targets(Session *session, Arena *arena, const CreatingJob *planned, Error *err) {
    for (size_t i = 0; i < planned->tables.count; i++)
        TRY(catalog_add_table(session->catalog, arena, planned->tables.items[i], err));
    for (size_t i = 0; session->options->purpose == PURPOSE_RUN && i < planned->databases.count;
         i++)
        TRY(live_place_create_database(&planned->databases.items[i], err));
    return true;
}

static bool plan_inserts(Session *session, const Statement *statement, JobConfig config,
                         JobRequest *job, Error *err) {
    Planner planner = session_planner(session, job->arena, &config);
    planner.references = &job->references;
    CreatingJob planned;
    TRY(create_as_plan(&planner, session->catalog, statement, session->config.copies_new_tables,
                       &planned, err));
    job->graph = planned.graph;
    job->name = name_inserts(job->arena, statement);
    job->foreground = job->graph->bounded || session->config.dml_sync;
    return statement->explain || create_targets(session, job->arena, &planned, err);
}

static bool plan_query(Session *session, const AstQuery *query, JobConfig config, JobRequest *job,
                       Error *err) {
    if (session->front_end->interactive)
        config.checkpoint_dir = (Str){0}; // Someone who asks again wants the whole answer again.
    Planner planner = session_planner(session, job->arena, &config);
    planner.references = &job->references;
    job->results = results_new(job->arena, session->front_end);
    SinkPlan *sink = ARENA_NEW(job->arena, SinkPlan);
    *sink = results_sink(job->results);
    TRY(planner_plan_query(&planner, query, sink, &job->graph, err));

    const Node *output = job->graph->sinks.items[0];
    bool is_final = config.mode == RUNTIME_BATCH && output->changelog == CHANGELOG_APPEND;
    session_describe_results(session, job->results, is_final ? RESULT_ROWS : RESULT_CHANGES,
                             output->schema);
    job->name = STR("SELECT");
    job->foreground = job->graph->bounded || session->front_end->interactive;
    return true;
}

static bool run_job(Session *session, Arena *arena, const Statement *statement, ScriptMode mode,
                    Error *err) {
    if (mode == SCRIPT_INIT)
        return FAIL_AT(err, statement->span, "an init file cannot hold a query or an INSERT");
    if (session->cluster && statement->creates.count > 0 && !statement->explain)
        return cluster_refuse("CREATE ... AS", err); // Planning it would create its databases.
    JobRequest job = {.arena = arena};
    TRY(catalog_refuse_declared_functions(session->catalog, statement, err));
    JobConfig wanted = session->config.job;
    wanted.output_recurs = wanted.checkpoint_dir.len && output_recurs(statement, session->script);
    if (statement->kind == STATEMENT_QUERY)
        TRY(plan_query(session, statement->query, wanted, &job, err));
    else
        TRY(plan_inserts(session, statement, wanted, &job, err));
    if (session->cluster && !statement->explain)
        return cluster_add(session->cluster, &job, statement, &session->settings,
                           session->options->checkpoint_dir.len > 0, err);
    return session_submit(session, &job, statement->explain, err);
}

static bool create(Session *session, Arena *arena, const Statement *statement, Error *err) {
    if (statement->object != OBJECT_TABLE && statement->object != OBJECT_VIEW)
        return catalog_execute(session->catalog, statement, err);
    const CatalogTable *table;
    TRY(catalog_refuse_declared_functions(session->catalog, statement, err));
    TRY(catalog_build_table(session->catalog, arena, statement, &table, err));
    if (!table)
        return true;
    CLEANUP(arena_free) Arena *scratch = arena_new();
    Planner planner = session_planner(session, scratch, &session->config.job);
    Schema schema;
    TRY(planner_describe(&planner, table, &schema, err));
    return catalog_add_table(session->catalog, arena, table, err);
}

static bool execute(Session *session, Arena *arena, const Statement *statement, ScriptMode mode,
                    Error *err) {
    switch (statement->kind) {
    case STATEMENT_QUERY:
    case STATEMENT_INSERT:
        return run_job(session, arena, statement, mode, err);
    case STATEMENT_CREATE:
        return create(session, arena, statement, err);
    case STATEMENT_DROP:
    case STATEMENT_USE:
        return catalog_execute(session->catalog, statement, err);
    case STATEMENT_SHOW:
    case STATEMENT_SHOW_CURRENT:
    case STATEMENT_SHOW_CREATE:
    case STATEMENT_DESCRIBE:
    case STATEMENT_SHOW_JOBS:
    case STATEMENT_HELP:
        return session_list(session, arena, statement, err);
    case STATEMENT_STOP_JOB:
        return session_stop_job(session, arena, statement, err);
    case STATEMENT_SET:
        if (statement->options.count == 0)
            return session_list(session, arena, statement, err);
        return set(session, &statement->options.items[0], err);
    case STATEMENT_RESET:
        return reset(session, &statement->options, err);
    case STATEMENT_NO_EFFECT:
        log_notice("%.*s", STR_ARG(statement->text));
        return true;
    case STATEMENT_CLEAR:
        if (session->front_end->clear_screen)
            session->front_end->clear_screen();
        return true;
    case STATEMENT_QUIT:
        return true;
    }
    UNREACHABLE();
}

// Scripts.

static SessionStatus status_of_jobs(const Session *session) {
    JobTrouble trouble = job_list_trouble(session->jobs);
    if (trouble.failed)
        return SESSION_FAILED;
    return trouble.cut_short ? SESSION_CUT_SHORT : SESSION_OK;
}

static SessionStatus refuse(Session *session, const Error *err) {
    session_report(session, err);
    return session->output_failed ? SESSION_FAILED : SESSION_REFUSED;
}

SessionStatus session_run(Session *session, Str name, Str text, ScriptMode mode) {
    Error err;
    if (!source_texts_add(session->texts, name, text, &session->script, &err))
        return refuse(session, &err);
    catalog_store_changes(session->catalog,
                          session->options->stores_definitions && mode == SCRIPT_RUN);
    while (status_of_jobs(session) == SESSION_OK) {
        CLEANUP(arena_free) Arena *arena = arena_new();
        Statement *statement;
        if (!parser_next(arena, &session->script, &statement, &err))
            return refuse(session, &err);
        if (!statement)
            break;
        if (statement->kind == STATEMENT_QUIT)
            return SESSION_QUIT;
        if (!execute(session, arena, statement, mode, &err)) {
            error_locate(&err, statement->span);
            return refuse(session, &err);
        }
        job_list_collect(session->jobs);
    }
    return status_of_jobs(session);
}

SessionStatus session_run_pipeline(Session *session, Str name, Str text) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    Planner planner = session_planner(session, arena, &session->config.job);
    JobRequest job = {.arena = arena, .foreground = true};
    Script file;
    Error err;
    if (!source_texts_add(session->texts, name, text, &file, &err) ||
        !yaml_job_plan(&planner, &file, &job.graph, &err) ||
        !session_submit(session, &job, false, &err))
        return refuse(session, &err);
    return status_of_jobs(session);
}

static SessionStatus finish_on_cluster(Session *session) {
    Error err;
    if (session->options->purpose == PURPOSE_EXPLAIN) {
        CLEANUP(buffer_free) Buffer script = {0};
        cluster_describe(session->cluster, &script);
        Listing listing = listing_of_text(session->arena, buffer_str(&script));
        return session_show(session, session->arena, listing, &err) ? SESSION_OK
                                                                    : refuse(session, &err);
    }
    ClusterOutcome outcome = cluster_run(session->cluster, &err);
    if (outcome == CLUSTER_DONE || outcome == CLUSTER_CUT_SHORT)
        return outcome == CLUSTER_DONE ? SESSION_OK : SESSION_CUT_SHORT;
    session_report(session, &err);
    return outcome == CLUSTER_FAILED ? SESSION_FAILED : SESSION_REFUSED;
}

SessionStatus session_finish(Session *session, bool stop_jobs) {
    if (session->cluster && !stop_jobs)
        return finish_on_cluster(session);
    SessionStatus of_plans = stop_jobs ? SESSION_OK : session_conclude(session);
    job_list_wait_for_all(session->jobs, stop_jobs || of_plans != SESSION_OK);
    return MAX(of_plans, status_of_jobs(session));
}

void session_interrupt(Session *session) {
    job_list_interrupt(session->jobs);
    if (session->cluster)
        cluster_interrupt(session->cluster);
}

void session_collect(Session *session) {
    job_list_collect(session->jobs);
    job_list_forget_trouble(session->jobs);
}

size_t session_running_jobs(const Session *session) {
    size_t running = 0;
    for (size_t i = 0; i < job_list_count(session->jobs); i++)
        running += job_list_at(session->jobs, i)->state == STATE_RUNNING;
    return running;
}

Session *session_new(const SessionOptions *options) {
    Arena *arena = arena_new();
    Session *session = ARENA_NEW(arena, Session);
    *session = (Session){
        .arena = arena,
        .options = options,
        .front_end = options->front_end,
        .texts = source_texts_new(),
        .roster = roster_new(arena),
        .variables = {.given = options->variables,
                      .allow_undefined = options->purpose == PURPOSE_EXPLAIN},
    };
    session->catalog = catalog_new(&session->variables);
    session->jobs = job_list_new(session->front_end, session->texts);
    Error err;
    const char *path = options->catalog_path;
    if (!apply_initial_settings(session, &err) ||
        (path && !catalog_load(session->catalog, path, session->texts, &err)) ||
        (options->cluster.len > 0 &&
         !cluster_new(options->cluster, session->texts, &session->cluster, &err))) {
        session_report(session, &err);
        session_free(&session);
    }
    return session;
}

void session_free(Session **session) {
    if (!*session)
        return;
    job_list_free(&(*session)->jobs);
    cluster_free(&(*session)->cluster);
    catalog_free(&(*session)->catalog);
    source_texts_free(&(*session)->texts);
    Arena *arena = (*session)->arena;
    arena_free(&arena);
    *session = NULL;
}
