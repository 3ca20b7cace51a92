// What Tab offers. It goes by the tokens near the cursor, since the statement does not parse yet.
#include <ctype.h>

#include "catalog/catalog.h"
#include "connectors/registry.h"
#include "engine/help.h"
#include "engine/session_parts.h"
#include "formats/format.h"
#include "sql/keywords.h"
#include "sql/tokenizer.h"

enum { MAX_UNMENTIONED_TABLES = 50 }; // Each may cost a query to a live catalog.

typedef struct {
    const Session *session;
    Arena *arena;
    ARRAY(Token) tokens; // Of the statement that the cursor is in.
    size_t before;       // How many of them come before the word being typed.
    Str typed;           // With its opening quote, if any.
    StrList words;
} Completer;

static void offer(Completer *self, Str word) {
    if (word.len >= self->typed.len &&
        str_equal_nocase(str_slice(word, 0, self->typed.len), self->typed))
        ARRAY_PUSH(self->arena, &self->words, word);
}

// In the letter case that is being typed.
static void offer_keyword(Completer *self, Str keyword, const char *suffix) {
    Str word = str_format(self->arena, "%.*s%s", STR_ARG(keyword), suffix);
    bool is_lower = self->typed.len && islower((unsigned char)self->typed.data[0]);
    for (char *letter = (char *)word.data; is_lower && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    offer(self, word);
}

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

static bool needs_backticks(Arena *arena, Str name) {
    for (size_t i = 0; i < name.len; i++)
        if (!is_word_byte(name.data[i]))
            return true;
    Script script = {str_format(arena, "DESCRIBE %.*s", STR_ARG(name))};
    Statement *parsed;
    Error is_reserved;
    return !parser_next(arena, &script, &parsed, &is_reserved);
}

static void offer_name(Completer *self, Str name) {
    CLEANUP(buffer_free) Buffer quoted = {0};
    buffer_append_quoted(&quoted, name, '`');
    Str in_backticks = str_copy(self->arena, buffer_str(&quoted));
    size_t count = self->words.count;
    offer(self, str_starts_with(self->typed, STR("`")) ? in_backticks : name);
    if (self->words.count > count && needs_backticks(self->arena, name))
        self->words.items[count] = in_backticks;
}

static void offer_string(Completer *self, const char *text) {
    Str key;
    Str after_wildcard;
    bool is_pattern = str_cut(str_from(text), STR("*"), &key, &after_wildcard);
    offer(self, str_format(self->arena, "'%.*s%s", STR_ARG(key), is_pattern ? "" : "'"));
}

static Str text_of(const Completer *self, size_t position) {
    return position < self->tokens.count ? self->tokens.items[position].text : (Str){0};
}

// The text of the nth token before the word, counted from 1; empty if there is none.
static Str back(const Completer *self, size_t steps) {
    return steps <= self->before ? text_of(self, self->before - steps) : (Str){0};
}

static Str unquoted(Str token) {
    bool is_quoted = token.len >= 2 && (token.data[0] == '\'' || token.data[0] == '`');
    return is_quoted ? str_slice(token, 1, token.len - 1) : token;
}

static bool is_one_of(Str word, const char *const *words) {
    for (; *words; words++)
        if (str_is_nocase(word, *words))
            return true;
    return false;
}

#define IS_ONE_OF(word, ...) is_one_of(word, (const char *const[]){__VA_ARGS__, NULL})

// Options.

static Str value_of(const Completer *self, const char *quoted_key) {
    for (size_t i = 0; i < self->tokens.count; i++)
        if (str_is(text_of(self, i), quoted_key) && str_is(text_of(self, i + 1), "="))
            return unquoted(text_of(self, i + 2));
    return (Str){0};
}

static void offer_values(Completer *self, const Option *option) {
    for (size_t i = 0; option->choices && option->choices[i]; i++)
        offer_string(self, option->choices[i]);
    if (option->type == OPTION_BOOLEAN) {
        offer_string(self, "true");
        offer_string(self, "false");
    }
}

// Their keys or, after an equals sign, the values of one.
static void offer_options(Completer *self, const Option *table) {
    bool wants_value = str_is(back(self, 1), "=");
    for (const Option *option = table; option && option->key; option++) {
        if (wants_value && str_is(unquoted(back(self, 2)), option->key))
            offer_values(self, option);
        else if (!wants_value && !option->no_effect && !option->refusal)
            offer_string(self, option->key);
    }
}

static void offer_table_options(Completer *self) {
    Str key = str_is(back(self, 1), "=") ? unquoted(back(self, 2)) : (Str){0};
    Str chosen = value_of(self, "'connector'");
    if (key.len == 0 && chosen.len == 0)
        offer_string(self, "connector");
    bool is_hint =
        str_is_nocase(back(self, 2), "OPTIONS") || !str_is_nocase(text_of(self, 0), "CREATE");
    for (const Connector *const *connector = connectors; *connector; connector++) {
        if (str_is(key, "connector"))
            offer_string(self, (*connector)->name);
        bool applies = is_hint || str_is(chosen, (*connector)->name);
        for (const Option *const *table = (*connector)->options; applies && table && *table;
             table++)
            offer_options(self, *table);
    }
    for (const Format *const *format = formats; *format; format++) {
        if (str_is(key, "format"))
            offer_string(self, (*format)->name);
        if (str_is(value_of(self, "'format'"), (*format)->name))
            offer_options(self, (*format)->options);
    }
}

static bool is_among_options(const Completer *self) {
    for (size_t steps = 1; steps < self->before && !str_is(back(self, steps), ")"); steps++)
        if (str_is(back(self, steps), "("))
            return IS_ONE_OF(back(self, steps + 1), "WITH", "OPTIONS");
    return false;
}

static void complete_string(Completer *self) {
    if (IS_ONE_OF(back(self, self->before), "SET", "RESET"))
        offer_options(self, session_options);
    else if (is_among_options(self))
        offer_table_options(self);
    for (size_t i = 0;
         str_is_nocase(back(self, 1), "JOB") && i < job_list_count(self->session->jobs); i++)
        if (job_list_at(self->session->jobs, i)->state == STATE_RUNNING)
            offer_string(self, job_list_at(self->session->jobs, i)->id.data);
}

// Names.

// The dotted name whose last part is token `last`.
static AstNames name_ending_at(const Completer *self, size_t last) {
    size_t first = last;
    while (first >= 2 && str_is(text_of(self, first - 1), "."))
        first -= 2;
    AstNames name = {0};
    for (size_t i = first; i <= last; i += 2)
        ARRAY_PUSH(self->arena, &name, (AstName){.text = unquoted(text_of(self, i))});
    return name;
}

static StrList list_names(const Completer *self, ObjectKind object, AstNames home) {
    Statement show = {.kind = STATEMENT_SHOW, .object = object, .name = home};
    StrList names = {0};
    Error leaves_none;
    if (!catalog_list(self->session->catalog, self->arena, &show, &names, &leaves_none))
        return (StrList){0};
    return names;
}

static void offer_objects(Completer *self, ObjectKind object, AstNames home) {
    StrList names = list_names(self, object, home);
    for (size_t i = 0; i < names.count; i++)
        offer_name(self, names.items[i]);
}

// Returns whether there is such a table.
static bool offer_columns_of(Completer *self, AstNames name) {
    const Catalog *catalog = self->session->catalog;
    Planner planner = session_planner(self->session, self->arena, &self->session->config.job);
    const CatalogTable *table;
    Schema schema;
    Error ignored;
    TRY(catalog_find_table(catalog, catalog_current(catalog), &name, &table, &ignored));
    TRY(planner_describe(&planner, table, &schema, &ignored));
    for (size_t i = 0; i < schema.count; i++)
        offer_name(self, schema.items[i].name);
    return true;
}

static bool leads_to_table(Str word) {
    return IS_ONE_OF(word, "FROM", "JOIN", "INTO", "OVERWRITE", "TABLE", "VIEW", "DESCRIBE");
}

// Of the tables that the statement mentions, or of the one that it calls `alias`.
static bool offer_mentioned_columns(Completer *self, Str alias) {
    bool found = false;
    for (size_t i = 0; i + 1 < self->tokens.count; i++) {
        if (!leads_to_table(text_of(self, i)))
            continue;
        size_t last = i + 1;
        while (str_is(text_of(self, last + 1), "."))
            last += 2;
        Str next = text_of(self, last + 1 + str_is_nocase(text_of(self, last + 1), "AS"));
        if (alias.len == 0 || str_equal(alias, text_of(self, last)) || str_equal(alias, next))
            found |= offer_columns_of(self, name_ending_at(self, last));
    }
    return found;
}

static void offer_columns(Completer *self, Str alias) {
    if (offer_mentioned_columns(self, alias) || offer_mentioned_columns(self, (Str){0}))
        return;
    StrList tables = list_names(self, OBJECT_TABLE, (AstNames){0});
    for (size_t i = 0; i < MIN(tables.count, (size_t)MAX_UNMENTIONED_TABLES); i++)
        offer_columns_of(self, (AstNames){&(AstName){.text = tables.items[i]}, 1});
}

static void complete_after_dot(Completer *self) {
    AstNames qualifier = name_ending_at(self, self->before - 2);
    if (!leads_to_table(back(self, 2 * qualifier.count + 1))) {
        offer_columns(self, back(self, 2));
        return;
    }
    offer_objects(self, OBJECT_TABLE, qualifier);
    offer_objects(self, OBJECT_DATABASE, qualifier);
}

static void offer_keywords(Completer *self) {
    for (size_t i = 0; i < keyword_count; i++)
        if (!keywords[i].before || strcmp(keywords[i].before, "(") != 0)
            offer_keyword(self, str_from(keywords[i].text), "");
}

static void offer_keyword_list(Completer *self, const char *list) {
    Str rest = str_from(list);
    for (bool more = true; more;) {
        Str word;
        more = str_cut(rest, STR(","), &word, &rest);
        offer_keyword(self, word, "");
    }
}

static void offer_functions(Completer *self) {
    StrList names = listing_builtin_functions(self->arena);
    for (size_t i = 0; i < names.count; i++) {
        const Keyword *keyword = keyword_find(names.items[i]);
        if (!keyword || keyword->before)
            offer_keyword(self, names.items[i], "(");
    }
}

static void complete_word(Completer *self) {
    Str previous = back(self, 1);
    if (self->before == 0) {
        offer_keyword_list(self,
                           "ALTER,BEGIN STATEMENT SET,CLEAR,CREATE,DESCRIBE,DROP,EXECUTE,"
                           "EXPLAIN,HELP,INSERT INTO,QUIT,RESET,SELECT,SET,SHOW,STOP JOB,USE,WITH");
    } else if (self->before == 1 && str_is_nocase(previous, "SHOW")) {
        offer_keyword_list(self,
                           "CATALOGS,COLUMNS,CREATE,CURRENT,DATABASES,FUNCTIONS,JOBS,TABLES,VIEWS");
    } else if (self->before >= 2 && str_is(previous, ".")) {
        complete_after_dot(self);
    } else if (leads_to_table(previous) || (self->before == 1 && str_is_nocase(previous, "DESC"))) {
        offer_objects(self, OBJECT_TABLE, (AstNames){0});
    } else if (IS_ONE_OF(previous, "USE", "DATABASE", "CATALOG")) {
        bool is_catalog = str_is_nocase(previous, "CATALOG");
        offer_objects(self, is_catalog ? OBJECT_CATALOG : OBJECT_DATABASE, (AstNames){0});
    } else if (str_is_nocase(text_of(self, 0), "CREATE") && !is_among_options(self)) {
        offer_keywords(self);
        offer_keyword_list(self,
                           "BIGINT,BOOLEAN,BYTES,DATE,DECIMAL,DOUBLE,FLOAT,INT,SMALLINT,STRING,"
                           "TIMESTAMP,TIMESTAMP_LTZ,TINYINT,VARCHAR");
        offer_functions(self);
        offer_mentioned_columns(self, (Str){0});
    } else {
        offer_columns(self, (Str){0});
        if (self->typed.len) { // Otherwise they would drown the columns.
            offer_keywords(self);
            offer_functions(self);
        }
    }
}

static void complete_topic(Completer *self) {
    StrList topics = help_topics(self->arena);
    for (size_t i = 0; i < topics.count; i++)
        offer_keyword(self, topics.items[i], "");
}

// Returns where the word at the cursor starts.
static size_t read_tokens(Completer *self, Str text, size_t cursor) {
    size_t start = cursor;
    Tokenizer tokenizer = {.text = str_slice(text, 0, cursor)};
    for (Token token; (token = tokenizer_next(&tokenizer)).kind != TK_END_OF_TEXT;) {
        bool is_open = token.flaw == FLAW_OPEN_STRING || token.flaw == FLAW_OPEN_NAME;
        if (is_open || (token.span.end == cursor && is_word_byte(token.text.data[0]))) {
            start = token.span.start;
            break;
        }
        ARRAY_PUSH(self->arena, &self->tokens, token);
        if (str_is(token.text, ";"))
            self->tokens.count = 0;
    }
    self->before = self->tokens.count;
    self->typed = str_slice(text, start, cursor);
    ARRAY_PUSH(self->arena, &self->tokens, (Token){self->typed});
    tokenizer = (Tokenizer){.text = text, .offset = cursor};
    for (Token token;
         (token = tokenizer_next(&tokenizer)).kind != TK_END_OF_TEXT && !str_is(token.text, ";");)
        ARRAY_PUSH(self->arena, &self->tokens, token);
    return start;
}

static int compare_words(const void *left, const void *right) {
    return str_compare(*(const Str *)left, *(const Str *)right);
}

static void sort_distinct(StrList *words) {
    if (words->count == 0)
        return;
    qsort(words->items, words->count, sizeof(Str), compare_words);
    size_t kept = 1;
    for (size_t i = 1; i < words->count; i++)
        if (!str_equal(words->items[i], words->items[kept - 1]))
            words->items[kept++] = words->items[i];
    words->count = kept;
}

Completions session_complete(const Session *session, Arena *arena, Str text, size_t cursor) {
    Completer self = {session, arena};
    size_t start = read_tokens(&self, text, cursor);
    if (self.before > 0 && str_is_nocase(text_of(&self, 0), "HELP")) {
        start = self.before > 1 ? self.tokens.items[1].span.start : start;
        self.typed = str_slice(text, start, cursor);
        complete_topic(&self);
    } else if (str_starts_with(self.typed, STR("'"))) {
        complete_string(&self);
    } else {
        complete_word(&self);
    }
    sort_distinct(&self.words);
    return (Completions){start, self.words};
}
