#include "engine/help.h"
#include "engine/session_parts.h"

void session_describe_results(const Session *session, Results *results, ResultKind kind,
                              Schema schema) {
    const SessionConfig *config = &session->config;
    results_describe(results,
                     (ResultWriter){
                         .kind = kind,
                         .schema = schema,
                         .time_zone = config->job.time_zone,
                         .max_column_width = config->max_column_width,
                         .mode = config->result_mode,
                         .is_timed = config->prints_time && session->front_end->interactive,
                     });
}

bool session_show(Session *session, Arena *arena, Listing listing, Error *err) {
    Results *results = results_new(arena, session->front_end);
    session_describe_results(session, results, listing.kind, listing.schema);
    CLEANUP(batch_free) Batch *rows = listing_to_batch(&listing);
    bool written = results_append(results, rows, err) && results_end(results, true, err);
    session->output_failed = !written && !results_unread(results);
    return !session->output_failed;
}

static bool make_listing(Session *session, Arena *arena, const Statement *statement, Listing *out,
                         Error *err) {
    Planner planner = session_planner(session, arena, &session->config.job);
    switch (statement->kind) {
    case STATEMENT_DESCRIBE:
        return listing_of_columns(&planner, session->texts, statement, out, err);
    case STATEMENT_SHOW_JOBS:
        *out = listing_of_jobs(arena, session->jobs);
        return true;
    case STATEMENT_SET:
        *out = listing_of_settings(arena, &session->settings);
        return true;
    case STATEMENT_HELP:
        return help_on(arena, statement->text, out, err);
    default:
        return listing_of_catalog(arena, session->catalog, statement, out, err);
    }
}

bool session_list(Session *session, Arena *arena, const Statement *statement, Error *err) {
    Listing listing;
    TRY(make_listing(session, arena, statement, &listing, err));
    return session->options->purpose != PURPOSE_RUN || session_show(session, arena, listing, err);
}
