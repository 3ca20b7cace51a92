#include "base/log.h"
#include "engine/session_parts.h"

static bool explain(Session *session, Arena *arena, const Graph *graph, Error *err) {
    CLEANUP(buffer_free) Buffer plan = {0};
    planner_explain(&plan, graph);
    return session_show(session, arena, listing_of_text(arena, buffer_str(&plan)), err);
}

bool session_submit(Session *session, JobRequest *job, bool explains, Error *err) {
    if (session->cluster && !explains) {
        error_set(err, (Span){0},
                  "a YAML job, or CREATE ... AS, has no equal in Flink's SQL Gateway");
        return WITH_HINT(err, "Declare the tables, and write an INSERT for each.");
    }
    if (explains || session->options->only_explains)
        return explain(session, job->arena, job->graph, err);

    const JobConfig *config = job->graph->config;
    if (config->name.len)
        job->name = str_excerpt(job->arena, config->name);
    bool is_watched = job->results && session->front_end->interactive;
    if (!job->graph->bounded && !config->checkpoint_dir.len && !is_watched)
        log_notice("this job is unbounded and has no checkpoint folder, so it cannot resume or "
                   "restart itself; use --checkpoint-dir");
    job_list_run(session->jobs, job);
    return true;
}

bool session_stop_job(Session *session, Arena *arena, const Statement *stop, Error *err) {
    if (session->cluster)
        return FAIL(err, "STOP JOB cannot be used with --on");
    if (stop->with_savepoint || stop->with_drain) {
        error_set(err, stop->span, "STOP JOB WITH %s is not supported",
                  stop->with_savepoint ? "SAVEPOINT" : "DRAIN");
        return WITH_HINT(err, "A plain STOP JOB takes a last checkpoint, to resume from.");
    }
    return session->options->only_explains || job_list_stop(session->jobs, stop->text, err);
}
