#include "fixture.h"

Statement *parse_one(const char *sql) {
    Script script = {str_from(sql)};
    Statement *statement;
    Error err;
    CHECK_OK(parser_next(check_arena(), &script, &statement, &err), err);
    CHECK(statement);
    return statement;
}

const char *first_error(const char *sql) {
    CLEANUP(source_texts_free) SourceTexts *texts = source_texts_new();
    CLEANUP(arena_free) Arena *arena = arena_new();
    CLEANUP(buffer_free) Buffer shown = {0};
    Script script;
    Statement *statement = NULL;
    Error err;
    bool parses = source_texts_add(texts, STR("job.sql"), str_from(sql), &script, &err);
    for (bool more = parses; more; more = parses && statement)
        parses = parser_next(arena, &script, &statement, &err);
    if (!parses)
        source_texts_render(texts, &err, &shown);
    return str_copy(check_arena(), buffer_str(&shown)).data;
}
