#include "sql/parser.h"

#include "base/log.h"
#include "sql/grammar.h"
#include "sql/parse.h"

// Where a statement lies in its script.
typedef struct {
    size_t start;
    size_t end;  // Of its last token. Equal to `start` if it has none.
    size_t next; // Past its semicolon.
    bool closed; // By a semicolon.
} Extent;

// A statement set holds semicolons. It runs to the first END that closes no CASE.
static Extent find_statement(Str text, size_t offset) {
    Tokenizer tokenizer = {.text = text, .offset = offset};
    Token token = tokenizer_next(&tokenizer);
    Extent extent = {token.span.start, token.span.start};
    bool in_set = false;
    size_t open_cases = 0;
    for (int previous = 0; token.kind != TK_END_OF_TEXT; token = tokenizer_next(&tokenizer)) {
        if (extent.end - extent.start > SQL_MAX_STATEMENT_BYTES)
            return (Extent){extent.start, extent.end, text.len, true};
        if (token.kind == TK_SEMI && !in_set) {
            extent.closed = true;
            break;
        }
        if (token.kind == TK_SET && previous == TK_STATEMENT)
            in_set = true;
        else if (token.kind == TK_CASE)
            open_cases++;
        else if (token.kind == TK_END && open_cases > 0)
            open_cases--;
        else if (token.kind == TK_END)
            in_set = false;
        else if (token.kind == TK_SEMI)
            open_cases = 0;
        previous = token.kind;
        extent.end = token.span.end;
    }
    extent.next = tokenizer.offset;
    return extent;
}

bool sql_is_complete(Str text) {
    for (size_t offset = 0; offset < text.len;) {
        Extent extent = find_statement(text, offset);
        if (!extent.closed && extent.end > extent.start)
            return false;
        offset = extent.next;
    }
    return true;
}

void parse_open(Parse *parse, Arena *arena, const Script *statement) {
    *parse = (Parse){
        .parser = {.arena = arena, .script = statement, .statement = ARENA_NEW(arena, Statement)},
        .tokenizer = {statement->text, statement->base, statement->offset},
        .automaton = memory_resize(NULL, grammar_size()),
    };
    sql_grammarInit(parse->automaton, &parse->parser);
}

void parse_close(Parse *parse) {
    free(parse->automaton);
}

bool parse_step(Parse *parse) {
    Parser *p = &parse->parser;
    parse->previous = p->token;
    p->parsed_end = p->token.span.end;
    p->token = tokenizer_next(&parse->tokenizer);
    sql_grammar(parse->automaton, p->token.kind, p->token);
    if (p->stuck || p->failed)
        return false;
    parse->accepted++;
    return p->token.kind != TK_END_OF_TEXT;
}

static bool parse_statement(Arena *arena, const Script *statement, const Script *whole,
                            Statement **out, Error *err) {
    CLEANUP(parse_close) Parse parse;
    parse_open(&parse, arena, statement);
    while (parse_step(&parse))
        continue;
    if (parse.parser.failed || parse.parser.stuck) {
        if (parse.parser.failed)
            *err = parse.parser.error;
        else
            syntax_error_describe(&parse, err);
        syntax_error_hide_secret(whole, err);
        return false;
    }
    *out = parse.parser.statement;
    if (parse.parser.key_is_enforced)
        log_notice("the PRIMARY KEY of table \"%s\" is taken as NOT ENFORCED",
                   ast_names_text(arena, &(*out)->name).data);
    return true;
}

bool parser_next(Arena *arena, Script *script, Statement **out, Error *err) {
    *out = NULL;
    Extent extent;
    do {
        if (script->offset >= script->text.len)
            return true;
        extent = find_statement(script->text, script->offset);
        script->offset = extent.next;
    } while (extent.end == extent.start);

    Span span = {script->base + extent.start, script->base + extent.end};
    if (extent.end - extent.start > SQL_MAX_STATEMENT_BYTES)
        return FAIL_AT(err, ((Span){span.start, span.start + 1}),
                       "the statement is longer than %d MB", SQL_MAX_STATEMENT_BYTES >> 20);
    Script statement = {str_slice(script->text, 0, extent.end), script->base, extent.start};
    TRY(parse_statement(arena, &statement, script, out, err));
    (*out)->span = span;
    return true;
}
