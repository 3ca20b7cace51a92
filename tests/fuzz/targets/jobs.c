// Job files, as `millrace explain` takes them: parsed, bound, folded and planned.
#include "cli/output.h"
#include "engine/session.h"
#include "sql/parser.h"
#include "targets.h"

static OutputStatus discard_output(Str bytes, Error *err) {
    return OUTPUT_WRITTEN;
}

static void discard_text(Str text) {
}

static const FrontEnd silence = {&output_csv, discard_output, discard_text, discard_text};
static const SessionOptions explaining = {&silence, .purpose = PURPOSE_EXPLAIN};

// A live catalog would connect to whatever host the text names.
static bool may_name_a_catalog(Str text) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    char *copy = (char *)str_copy(arena, text).data;
    for (size_t i = 0; i < text.len; i++)
        copy[i] = copy[i] ? copy[i] : ' ';
    return strcasestr(copy, "catalog") != NULL;
}

static void only_parse(Str text) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    Script script = {text};
    Statement *statement;
    Error err;
    while (parser_next(arena, &script, &statement, &err) && statement)
        continue;
}

void fuzz_sql(Str input) {
    sql_is_complete(input);
    if (may_name_a_catalog(input)) {
        only_parse(input);
        return;
    }
    CLEANUP(session_free) Session *session = session_new(&explaining);
    session_run(session, STR("job.sql"), input, SCRIPT_RUN);
    session_finish(session, true);
}

void fuzz_yaml(Str input) {
    CLEANUP(session_free) Session *session = session_new(&explaining);
    session_run_pipeline(session, STR("job.yaml"), input);
    session_finish(session, true);
}
