#include "plan/hints.h"

#include "base/log.h"
#include "base/suggest.h"

static const char *const tuning_hints[] = {
    "BROADCAST", "SHUFFLE_HASH", "SHUFFLE_MERGE", "NEST_LOOP", "REPLICATED_SHUFFLE_HASH",
    "SKEW",      "MULTI_JOIN",
};

typedef enum { RETRY_ON_MISS } RetryPredicate;
typedef enum { RETRY_AFTER_FIXED_DELAY } RetryStrategy;

typedef struct {
    Str table;
    RetryPredicate predicate;
    RetryStrategy strategy;
    int64_t delay_ms;
    int64_t attempts;
} LookupHint;

static const Option lookup_hint_options[] = {
    {.key = "table", FIELD(LookupHint, table), .required = true},
    {.key = "retry-predicate", CHOICE_FIELD(LookupHint, predicate, "lookup_miss")},
    {.key = "retry-strategy", CHOICE_FIELD(LookupHint, strategy, "fixed_delay")},
    {.key = "fixed-delay", DURATION_FIELD(LookupHint, delay_ms)},
    {.key = "max-attempts", FIELD(LookupHint, attempts), .min = 1},
    {.key = "async", .no_effect = true},
    {.key = "output-mode", .no_effect = true},
    {.key = "capacity", .no_effect = true},
    {.key = "timeout", .no_effect = true},
    {.key = "shuffle", .no_effect = true},
    {0},
};

bool hints_table_options(Arena *arena, const AstHints *hints, const JobConfig *config,
                         Settings *out, Error *err) {
    *out = (Settings){0};
    for (size_t i = 0; hints && i < hints->count; i++) {
        const AstHint *hint = &hints->items[i];
        if (!str_is(hint->name.text, "OPTIONS") || hint->arguments.count > 0) {
            error_set(err, hint->name.span, "hint %.*s cannot follow a table's name like this",
                      STR_ARG(hint->name.text));
            return WITH_HINT(err, "A table takes only /*+ OPTIONS('key' = 'value', ...) */.");
        }
        if (!config->options_hints_enabled)
            return FAIL_AT(err, hint->name.span,
                           "the OPTIONS hint is turned off by table.dynamic-table-options.enabled");
        for (size_t j = 0; j < hint->options.count; j++)
            settings_put(arena, out, hint->options.items[j]);
    }
    return true;
}

static bool read_lookup_hint(Arena *arena, const AstHint *hint, LookupHint *out, Error *err) {
    const Option *const tables[] = {lookup_hint_options, NULL};
    *out = (LookupHint){0};
    TRY(options_refuse_unknown(tables, &hint->options, "the LOOKUP hint", err));
    if (!options_read(arena, lookup_hint_options, &hint->options, out, err))
        return WITH_SPAN(err, hint->name.span);

    const Str retry_keys[] = {STR("retry-predicate"), STR("retry-strategy"), STR("fixed-delay"),
                              STR("max-attempts")};
    size_t given = 0;
    for (size_t i = 0; i < COUNT_OF(retry_keys); i++)
        given += settings_find(&hint->options, retry_keys[i]) != NULL;
    if (given != 0 && given != COUNT_OF(retry_keys))
        return FAIL_AT(err, hint->name.span,
                       "to retry, the LOOKUP hint needs all of retry-predicate, retry-strategy, "
                       "fixed-delay and max-attempts");
    return true;
}

static Str name_in_hints(const AstFrom *table) {
    if (table->alias.text.len > 0 || table->table.count == 0)
        return table->alias.text;
    return table->table.items[table->table.count - 1].text;
}

static bool looks_up(const AstFrom *from, Str table) {
    for (; from && from->kind == AST_FROM_JOIN; from = from->left)
        if (from->right->as_of && str_equal(name_in_hints(from->right), table))
            return true;
    return false;
}

static bool check_lookup_hint(Arena *arena, const AstHint *hint, const AstFrom *from, Error *err) {
    LookupHint lookup;
    TRY(read_lookup_hint(arena, hint, &lookup, err));
    if (looks_up(from, lookup.table))
        return true;
    error_set(err, hint->name.span,
              "the LOOKUP hint names \"%.*s\", which this SELECT does not look up",
              STR_ARG(lookup.table));
    return WITH_HINT(err, "Name the table by its alias, if it has one.");
}

static bool read_ttl(Arena *arena, const Setting *setting, int64_t *ttl_ms, Error *err) {
    static const Option duration = {.key = "STATE_TTL", .type = OPTION_DURATION};
    return option_parse(arena, &duration, setting, ttl_ms, err);
}

static bool has_input(const AstFrom *from, Str name) {
    if (from && from->kind == AST_FROM_JOIN)
        return has_input(from->left, name) || (!from->right->as_of && has_input(from->right, name));
    return from && str_equal(name_in_hints(from), name);
}

static bool check_ttl_hint(Arena *arena, const AstHint *hint, const AstQuery *select, Error *err) {
    if (hint->options.count == 0)
        return FAIL_AT(err, hint->name.span,
                       "the STATE_TTL hint takes pairs such as 'orders' = '1d'");
    for (size_t i = 0; i < hint->options.count; i++) {
        const Setting *setting = &hint->options.items[i];
        int64_t ttl_ms;
        TRY(read_ttl(arena, setting, &ttl_ms, err));
        if (!has_input(select->from, setting->key)) {
            error_set(err, setting->span,
                      "the STATE_TTL hint names \"%.*s\", which this SELECT does not join or group",
                      STR_ARG(setting->key));
            return WITH_HINT(err, "Name the table by its alias, if it has one.");
        }
    }
    return true;
}

bool hints_state_ttl(const Binder *binder, const AstFrom *input, int64_t *ttl_ms, Error *err) {
    if (!input || binder->planner->config->mode == RUNTIME_BATCH)
        return true;
    for (size_t i = 0; i < binder->hints->count; i++) {
        const AstHint *hint = &binder->hints->items[i];
        const Setting *setting = settings_find(&hint->options, name_in_hints(input));
        if (setting && str_is(hint->name.text, "STATE_TTL"))
            return read_ttl(binder->arena, setting, ttl_ms, err);
    }
    return true;
}

static bool check_query_hint(Arena *arena, const AstHint *hint, const AstQuery *select,
                             Error *err) {
    Str name = hint->name.text;
    if (str_is(name, "LOOKUP"))
        return check_lookup_hint(arena, hint, select->from, err);
    if (str_is(name, "STATE_TTL"))
        return check_ttl_hint(arena, hint, select, err);
    Suggestion suggestion = {.given = name};
    suggestion_offer(&suggestion, STR("LOOKUP"));
    suggestion_offer(&suggestion, STR("STATE_TTL"));
    for (size_t i = 0; i < COUNT_OF(tuning_hints); i++) {
        if (str_is(name, tuning_hints[i])) {
            log_no_effect("hint", str_from(tuning_hints[i]));
            return true;
        }
        suggestion_offer(&suggestion, str_from(tuning_hints[i]));
    }
    error_set(err, hint->name.span, "unknown query hint %.*s", STR_ARG(name));
    if (str_is(name, "OPTIONS"))
        return WITH_HINT(err, "OPTIONS goes after the name of a table.");
    suggestion_hint(&suggestion, err);
    return false;
}

bool hints_check_query(Arena *arena, const AstQuery *select, Error *err) {
    for (size_t i = 0; i < select->hints.count; i++)
        TRY(check_query_hint(arena, &select->hints.items[i], select, err));
    return true;
}

bool hints_miss_retry(Arena *arena, const AstHints *hints, const AstFrom *table, MissRetry *out,
                      Error *err) {
    for (size_t i = 0; i < hints->count; i++) {
        if (!str_is(hints->items[i].name.text, "LOOKUP"))
            continue;
        LookupHint hint;
        TRY(read_lookup_hint(arena, &hints->items[i], &hint, err));
        if (str_equal(hint.table, name_in_hints(table)) && hint.attempts > 0) {
            *out = (MissRetry){hint.attempts - 1, hint.delay_ms};
            break;
        }
    }
    return true;
}
