// The include and exclude lists of schema changes, declared in evolution.h.
#include "base/suggest.h"
#include "pipeline/evolution.h"

static const struct {
    const char *name;
    SchemaChangeKind kind;
} events[] = {
    {"create.table", SCHEMA_CREATE_TABLE},      {"add.column", SCHEMA_ADD_COLUMN},
    {"alter.column.type", SCHEMA_ALTER_COLUMN}, {"rename.column", SCHEMA_RENAME_COLUMN},
    {"drop.column", SCHEMA_DROP_COLUMN},        {"truncate.table", SCHEMA_TRUNCATE_TABLE},
    {"drop.table", SCHEMA_DROP_TABLE},
};

static bool has_word(Str name, Str word) {
    for (bool more = true; more;) {
        Str part;
        more = str_cut(name, STR("."), &part, &name);
        if (str_equal_nocase(part, word))
            return true;
    }
    return false;
}

static bool add_kinds(Str word, Span span, ChangeKinds *kinds, Error *err) {
    ChangeKinds found = 0;
    Suggestion suggestion = {.given = word};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        Str name = str_from(events[i].name);
        if (str_equal_nocase(name, word) || has_word(name, word))
            found |= 1U << events[i].kind;
        suggestion_offer(&suggestion, name);
    }
    *kinds |= found;
    if (found)
        return true;
    CLEANUP(arena_free) Arena *arena = arena_new();
    error_set(err, span, "unknown kind of schema change \"%s\"", str_excerpt(arena, word).data);
    if (!suggestion_hint(&suggestion, err))
        error_hint(err, "The kinds are create.table, add.column, alter.column.type, rename.column, "
                        "drop.column, truncate.table and drop.table, or one word of those.");
    return false;
}

static bool read_kinds(const Setting *list, ChangeKinds *out, Error *err) {
    if (!list || list->unresolved)
        return true;
    *out = 0;
    for (size_t at = 0; at < list->value.len;) {
        size_t end = at + strcspn(list->value.data + at, ",;");
        Str word = str_trim(str_slice(list->value, at, end));
        if (word.len > 0)
            TRY(add_kinds(word, list->span, out, err));
        at = end + 1;
    }
    return true;
}

bool schema_policy_read(SchemaBehavior behavior, const Setting *include, const Setting *exclude,
                        SchemaPolicy *out, Error *err) {
    ChangeKinds included = 0;
    ChangeKinds excluded = 0;
    if (behavior == BEHAVIOR_LENIENT)
        excluded = 1U << SCHEMA_TRUNCATE_TABLE | 1U << SCHEMA_DROP_TABLE;
    TRY(read_kinds(include, &included, err));
    TRY(read_kinds(exclude, &excluded, err));
    included = included ? included | 1U << SCHEMA_CREATE_TABLE : ~0U;
    *out = (SchemaPolicy){behavior, included & ~excluded};
    return true;
}
