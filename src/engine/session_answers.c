#include "engine/session_parts.h"

static const char help_text[] =
    "A statement ends with a semicolon, and may take several lines.\n"
    "\n"
    "  CREATE TABLE t (...) WITH (...)   Declare a file or a database table\n"
    "  CREATE VIEW v AS SELECT ...       Name a query\n"
    "  SELECT ...                        Show a query's changes; Ctrl-C stops it\n"
    "  INSERT INTO t SELECT ...          Run a job; an unbounded one goes on in the background\n"
    "  EXPLAIN ...                       Show the plan of a SELECT or an INSERT\n"
    "  SHOW TABLES | VIEWS | DATABASES | CATALOGS | FUNCTIONS | JOBS\n"
    "  DESCRIBE t, SHOW CREATE TABLE t   Show a table\n"
    "  STOP JOB 'id'                     Stop a job, with a last checkpoint\n"
    "  SET 'key' = 'value', SET, RESET   Change, list or reset the settings\n"
    "  USE, DROP, CLEAR, HELP, QUIT\n";

void session_describe_results(const Session *session, Results *results, ResultKind kind,
                              Schema schema) {
    ResultWriter *writer = results_writer(results);
    writer->kind = kind;
    writer->schema = schema;
    writer->time_zone = session->config.job.time_zone;
    writer->max_column_width = session->config.max_column_width;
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
        *out = listing_of_text(arena, str_from(help_text));
        return true;
    default:
        return listing_of_catalog(arena, session->catalog, statement, out, err);
    }
}

bool session_list(Session *session, Arena *arena, const Statement *statement, Error *err) {
    Listing listing;
    TRY(make_listing(session, arena, statement, &listing, err));
    return session->options->only_explains || session_show(session, arena, listing, err);
}
