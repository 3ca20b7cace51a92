#include "flink/flink_script.h"

#include "catalog/definition.h"
#include "flink/apache_options.h"
#include "sql/secrets.h"
#include "sql/tokenizer.h"

typedef struct {
    Str name; // As declared.
    Str body; // What follows the name in its CREATE.
    Str quoted_name;
} Definition;

// The reference that starts at `start` is to name another table.
typedef struct {
    uint32_t start;
    Str quoted_name;
} Renaming;

struct FlinkScript {
    Arena *arena;
    const SourceTexts *texts;
    ARRAY(Definition) definitions;
    ARRAY(Renaming) renamings;
    Settings settings;
    StrList secrets;
};

FlinkScript *flink_script_new(Arena *arena, const SourceTexts *texts) {
    return arena_copy(arena, &(FlinkScript){.arena = arena, .texts = texts}, sizeof(FlinkScript));
}

static Renaming *find_renaming(const FlinkScript *script, uint32_t start) {
    for (size_t i = 0; i < script->renamings.count; i++)
        if (script->renamings.items[i].start == start)
            return &script->renamings.items[i];
    return NULL;
}

static int peek(Tokenizer tokenizer) {
    return tokenizer_next(&tokenizer).kind;
}

// Steps over the rest of a table's name, and over its hints, whose options are in its definition.
static void skip_reference(Tokenizer *tokenizer) {
    while (peek(*tokenizer) == TK_DOT) {
        tokenizer_next(tokenizer);
        tokenizer_next(tokenizer);
    }
    if (peek(*tokenizer) != TK_HINT_OPEN)
        return;
    while (tokenizer_next(tokenizer).kind != TK_HINT_CLOSE) {
    }
}

// `base` is where the text stands in the session's texts, or 0 if it refers to no table.
static void append_sql(Buffer *out, const FlinkScript *script, Str text, uint32_t base) {
    Tokenizer tokenizer = {.text = text, .base = base};
    size_t copied = 0;
    for (Token token; (token = tokenizer_next(&tokenizer)).kind != TK_END_OF_TEXT;) {
        const Renaming *renaming = base ? find_renaming(script, token.span.start) : NULL;
        if (!renaming && token.kind != TK_NE)
            continue;
        buffer_append_str(out, str_slice(text, copied, token.span.start - base));
        buffer_append_str(out, renaming ? renaming->quoted_name : STR("<>")); // Flink refuses !=.
        if (renaming)
            skip_reference(&tokenizer);
        copied = tokenizer.offset;
    }
    buffer_append_str(out, str_slice(text, copied, text.len));
}

static void append_setting(Buffer *out, const char *lead, Str key, Str value) {
    buffer_append_text(out, lead);
    buffer_append_quoted(out, key, '\'');
    buffer_append_text(out, " = ");
    buffer_append_quoted(out, value, '\'');
}

// The text is `head`, then each setting after its lead, then `tail`.
static FlinkStatement with_settings(FlinkScript *script, Str head, const Settings *settings,
                                    const char *lead, const char *tail) {
    CLEANUP(buffer_free) Buffer text = {0};
    CLEANUP(buffer_free) Buffer shown = {0};
    for (size_t i = 0; i < settings->count; i++) {
        const Setting *setting = &settings->items[i];
        Str shown_value = setting_shown_value(script->arena, setting);
        if (!str_equal(shown_value, setting->value) && setting->value.len > 0)
            ARRAY_PUSH(script->arena, &script->secrets, setting->value);
        append_setting(&text, i ? ",\n  " : lead, setting->key, setting->value);
        append_setting(&shown, i ? ",\n  " : lead, setting->key, shown_value);
    }
    return (FlinkStatement){
        str_format(script->arena, "%.*s%s%s", STR_ARG(head), buffer_c_string(&text), tail),
        str_format(script->arena, "%.*s%s%s", STR_ARG(head), buffer_c_string(&shown), tail)};
}

static FlinkStatement plain_statement(const FlinkScript *script, const Buffer *text) {
    Str copy = str_copy(script->arena, buffer_str(text));
    return (FlinkStatement){copy, secrets_mask(script->arena, copy)};
}

static FlinkStatement view_body(const FlinkScript *script, const CatalogTable *view) {
    CLEANUP(buffer_free) Buffer body = {0};
    table_format_columns(&body, view);
    buffer_append_text(&body, " AS\n");
    append_sql(&body, script, view->query_text, view->query->span.start);
    return plain_statement(script, &body);
}

static bool table_body(FlinkScript *script, const TableReference *reference, FlinkStatement *out,
                       Error *err) {
    Settings options;
    TRY(apache_table_options(script->arena, reference, &options, err));
    CLEANUP(buffer_free) Buffer declared = {0};
    CLEANUP(buffer_free) Buffer columns = {0};
    table_format_columns(&declared, reference->table);
    append_sql(&columns, script, buffer_str(&declared), 0);
    *out = with_settings(script, buffer_str(&columns), &options, " WITH (\n  ", "\n)");
    return true;
}

static Str define(FlinkScript *script, const CatalogTable *table, FlinkStatement body,
                  FlinkJob *job) {
    Arena *arena = script->arena;
    size_t namesakes = 0;
    for (size_t i = 0; i < script->definitions.count; i++) {
        const Definition *earlier = &script->definitions.items[i];
        if (!str_equal(earlier->name, table->name.text))
            continue;
        if (str_equal(earlier->body, body.text))
            return earlier->quoted_name;
        namesakes++;
    }
    CLEANUP(buffer_free) Buffer name = {0};
    if (namesakes > 0)
        buffer_printf(&name, "use%zu.", namesakes + 1);
    buffer_append_quoted(&name, table->name.text, '`');
    Str quoted_name = str_copy(arena, buffer_str(&name));
    ARRAY_PUSH(arena, &script->definitions, (Definition){table->name.text, body.text, quoted_name});

    Str head = str_format(arena, "CREATE TEMPORARY %s %s", table->query ? "VIEW" : "TABLE",
                          quoted_name.data);
    ARRAY_PUSH(arena, &job->definitions,
               (FlinkStatement){str_format(arena, "%s%s", head.data, body.text.data),
                                str_format(arena, "%s%s", head.data, body.shown.data)});
    return quoted_name;
}

static bool add_reference(FlinkScript *script, const TableReference *reference, Span statement,
                          FlinkJob *job, Error *err) {
    FlinkStatement body;
    if (reference->table->query)
        body = view_body(script, reference->table);
    else
        TRY(table_body(script, reference, &body, err));
    Renaming renaming = {reference->span.start, define(script, reference->table, body, job)};
    Renaming *earlier = find_renaming(script, renaming.start);
    if (!earlier) {
        ARRAY_PUSH(script->arena, &script->renamings, renaming);
        return true;
    }
    // A view is defined anew for each use, but a table of a WITH clause cannot be.
    bool is_in_statement = renaming.start >= statement.start && renaming.start < statement.end;
    if (is_in_statement && reference->role == ROLE_SOURCE &&
        !str_equal(earlier->quoted_name, renaming.quoted_name))
        return FAIL_AT(err, reference->span,
                       "this table is read twice, and the two reads stand at different positions");
    *earlier = renaming;
    return true;
}

static void change_settings(FlinkScript *script, const Settings *wanted, FlinkJob *job) {
    for (size_t i = 0; i < script->settings.count; i++) {
        Str key = script->settings.items[i].key;
        CLEANUP(buffer_free) Buffer reset = {0};
        buffer_append_text(&reset, "RESET ");
        buffer_append_quoted(&reset, key, '\'');
        if (!settings_find(wanted, key))
            ARRAY_PUSH(script->arena, &job->settings, plain_statement(script, &reset));
    }
    for (size_t i = 0; i < wanted->count; i++) {
        const Setting *old = settings_find(&script->settings, wanted->items[i].key);
        Settings one = {.items = &wanted->items[i], .count = 1};
        if (!old || !str_equal(old->value, wanted->items[i].value))
            ARRAY_PUSH(script->arena, &job->settings,
                       with_settings(script, STR("SET"), &one, " ", ""));
    }
    script->settings = *wanted;
}

static void append_written(Buffer *out, const FlinkScript *script, Span span) {
    append_sql(out, script, source_texts_slice(script->texts, span), span.start);
}

static FlinkStatement job_statement(const FlinkScript *script, const Statement *statement) {
    CLEANUP(buffer_free) Buffer text = {0};
    const AstInserts *inserts = &statement->inserts;
    if (statement->kind == STATEMENT_QUERY) {
        append_written(&text, script, statement->span);
    } else if (inserts->count == 1) {
        append_written(&text, script, inserts->items[0].span);
    } else {
        buffer_append_text(&text, "EXECUTE STATEMENT SET BEGIN\n");
        for (size_t i = 0; i < inserts->count; i++) {
            append_written(&text, script, inserts->items[i].span);
            buffer_append_text(&text, ";\n");
        }
        buffer_append_text(&text, "END");
    }
    return plain_statement(script, &text);
}

bool flink_script_add(FlinkScript *script, const Statement *statement, const Graph *graph,
                      const TableReferences *references, const Settings *settings, FlinkJob *out,
                      Error *err) {
    *out = (FlinkJob){0};
    script->renamings.count = 0;
    for (size_t i = 0; i < references->count; i++)
        TRY(add_reference(script, &references->items[i], statement->span, out, err));
    Settings wanted;
    TRY(apache_session_options(script->arena, settings, graph, &wanted, err));
    change_settings(script, &wanted, out);
    out->statement = job_statement(script, statement);
    return true;
}

Str flink_script_mask(const FlinkScript *script, Arena *arena, Str message) {
    for (size_t i = 0; i < script->secrets.count; i++) {
        CLEANUP(buffer_free) Buffer masked = {0};
        Str before;
        while (str_cut(message, script->secrets.items[i], &before, &message))
            buffer_printf(&masked, "%.*s" SECRET_MASK, STR_ARG(before));
        buffer_append_str(&masked, before);
        message = str_copy(arena, buffer_str(&masked));
    }
    return secrets_mask(arena, message);
}
