// The options of a table as a connector sees them: hints applied, spellings from before Flink 1.11
// translated, variables replaced.
#include <ctype.h>

#include "base/log.h"
#include "catalog/table.h"

// A NULL key stands for an option that has lost its meaning.
static const struct {
    const char *old_key;
    const char *key;
} old_spellings[] = {
    {"connector.type", "connector"},
    {"connector.table", "table-name"},
    {"connector.startup-mode", "scan.startup.mode"},
    {"connector.specific-offsets", "scan.startup.specific-offsets"},
    {"connector.startup-timestamp-millis", "scan.startup.timestamp-millis"},
    {"connector.sink-partitioner", "sink.partitioner"},
    {"connector.write.flush.max-rows", "sink.buffer-flush.max-rows"},
    {"connector.write.flush.interval", "sink.buffer-flush.interval"},
    {"connector.write.max-retries", "sink.max-retries"},
    {"format.type", "format"},
    {"connector.version", NULL},
    {"connector.property-version", NULL},
    {"format.property-version", NULL},
    {"format.derive-schema", NULL},
    {"update-mode", NULL},
    {"properties.zookeeper.connect", NULL},
};

static bool cut_prefix(Str *text, const char *prefix) {
    TRY(str_starts_with(*text, str_from(prefix)));
    *text = str_slice(*text, strlen(prefix), text->len);
    return true;
}

// Sets `data` to NULL for an option that has lost its meaning.
static bool respell(Str *key) {
    for (size_t i = 0; i < COUNT_OF(old_spellings); i++) {
        if (str_is(*key, old_spellings[i].old_key)) {
            *key = str_from(old_spellings[i].key);
            return true;
        }
    }
    return false;
}

static Str current_key(Arena *arena, Str key, Str format) {
    if (respell(&key))
        return key;
    Str rest = key;
    if (cut_prefix(&rest, "format."))
        return str_format(arena, "%.*s.%.*s", STR_ARG(format), STR_ARG(rest));
    if (cut_prefix(&rest, "connector.read."))
        return str_format(arena, "scan.%.*s", STR_ARG(rest));
    if (cut_prefix(&rest, "connector."))
        respell(&rest);
    return rest;
}

// A property could be two options, connector.properties.N.key and connector.properties.N.value.
static bool split_pair(Str key, Str *number, Str *half) {
    return cut_prefix(&key, "connector.properties.") && str_cut(key, STR("."), number, half) &&
           number->len > 0 && isdigit((unsigned char)number->data[0]) &&
           (str_is(*half, "key") || str_is(*half, "value"));
}

static bool translate_option(Arena *arena, const Settings *old, Setting setting, Settings *out,
                             Error *err) {
    Str number;
    Str half;
    if (split_pair(setting.key, &number, &half)) {
        bool is_key = str_is(half, "key");
        Str other_key = str_format(arena, "connector.properties.%.*s.%s", STR_ARG(number),
                                   is_key ? "value" : "key");
        const Setting *other = settings_find(old, other_key);
        if (!other)
            return FAIL_AT(err, setting.span, "option \"%s\" is missing", other_key.data);
        if (is_key)
            return true;
        setting.key = str_format(arena, "connector.properties.%.*s", STR_ARG(other->value));
    }
    const Setting *format = settings_find(old, STR("format.type"));
    Str key = current_key(arena, setting.key, format ? format->value : STR("format"));
    if (!key.data) {
        log_no_effect("option", setting.key);
        return true;
    }
    setting.key = key;
    settings_put(arena, out, setting);
    return true;
}

static bool add_options(Arena *arena, const Settings *given, bool are_old, Settings *out,
                        Error *err) {
    for (size_t i = 0; i < given->count; i++) {
        if (are_old)
            TRY(translate_option(arena, given, given->items[i], out, err));
        else
            settings_put(arena, out, given->items[i]);
    }
    return true;
}

bool table_resolve_options(Arena *arena, const CatalogTable *table, bool as_source,
                           const Settings *hinted, const Variables *variables, Settings *out,
                           Error *err) {
    *out = (Settings){0};
    bool are_old = settings_find(&table->options, STR("connector.type")) &&
                   !settings_find(&table->options, STR("connector"));
    const Setting *old_format = settings_find(&table->options, STR("format.type"));
    if (are_old && old_format && str_is(old_format->value, "json"))
        settings_put(
            arena, out,
            (Setting){STR("json.timestamp-format.standard"), STR("RFC-3339"), old_format->span});
    TRY(add_options(arena, &table->options, are_old, out, err));
    if (as_source)
        TRY(add_options(arena, &table->source_options, are_old, out, err));
    if (hinted)
        TRY(add_options(arena, hinted, are_old, out, err));
    for (size_t i = 0; i < out->count; i++)
        if (!table->is_live || (hinted && settings_find(hinted, out->items[i].key)))
            TRY(variables_expand(arena, variables, &out->items[i], err));
    return true;
}
