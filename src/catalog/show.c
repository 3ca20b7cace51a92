// What SHOW says of a catalog, declared in catalog.h.
#include "catalog/catalog.h"
#include "catalog/definition.h"
#include "catalog/live.h"

// An entry without a name, whose siblings are what SHOW lists.
static bool shown_siblings(const Catalog *catalog, const Statement *show, Entry *out, Error *err) {
    *out = (Entry){.object = show->object};
    if (show->object == OBJECT_CATALOG)
        return true;
    bool in_catalog = show->object == OBJECT_DATABASE;
    out->home = in_catalog ? (Namespace){catalog->current.catalog} : catalog->current;
    if (show->name.count == 0)
        return true;
    Entry scope;
    TRY(entry_named(catalog->current, in_catalog ? OBJECT_CATALOG : OBJECT_DATABASE, &show->name,
                    &scope, err));
    out->home = in_catalog ? (Namespace){scope.name} : (Namespace){scope.home.catalog, scope.name};
    return live_catalog_above(catalog, out) ||
           entry_check_home(catalog, out, ast_names_span(&show->name), err);
}

static int compare_names(const void *a, const void *b) {
    return str_compare(*(const Str *)a, *(const Str *)b);
}

bool catalog_list(const Catalog *catalog, Arena *arena, const Statement *show, StrList *out,
                  Error *err) {
    *out = (StrList){0};
    Entry wanted;
    TRY(shown_siblings(catalog, show, &wanted, err));
    for (size_t i = 0; i < catalog->entries.count; i++) {
        Entry entry = catalog->entries.items[i];
        if (!entry_is_sibling(&entry, &wanted) || !name_filter_accepts(&show->filter, entry.name) ||
            (show->object == OBJECT_VIEW && entry.object != OBJECT_VIEW))
            continue;
        bool is_temporary = entry.temporary;
        entry.temporary = true;
        if (is_temporary || !entry_find(catalog, &entry))
            ARRAY_PUSH(arena, out, entry.name);
    }
    StrList live = {0};
    if (live_catalog_above(catalog, &wanted) && show->object <= OBJECT_TABLE)
        TRY(live_list(catalog, &wanted, arena, &live, err));
    for (size_t i = 0; i < live.count; i++) {
        Entry hiding = {wanted.object, wanted.home, live.items[i], .temporary = true};
        if (name_filter_accepts(&show->filter, hiding.name) && !entry_find(catalog, &hiding))
            ARRAY_PUSH(arena, out, hiding.name);
    }
    if (out->count > 0)
        qsort(out->items, out->count, sizeof *out->items, compare_names);
    return true;
}

bool catalog_show_create(const Catalog *catalog, const Statement *show, Buffer *out, Error *err) {
    Entry entry;
    if (show->object == OBJECT_CATALOG) {
        TRY(entry_named(catalog->current, OBJECT_CATALOG, &show->name, &entry, err));
        const Entry *found = entry_find(catalog, &entry);
        if (!found)
            return FAIL_MISSING(catalog, &entry, ast_names_span(&show->name), err);
        entry_format_create(out, found, SECRETS_MASKED);
        return true;
    }
    const CatalogTable *table;
    TRY(catalog_find_table(catalog, catalog->current, &show->name, &table, err));
    bool is_view = table->query;
    if (is_view != (show->object == OBJECT_VIEW)) {
        error_set(err, ast_names_span(&show->name), "\"%s\" is a %s", table->name.text.data,
                  is_view ? "view" : "table");
        return WITH_HINT(err, "Use SHOW CREATE %s.", is_view ? "VIEW" : "TABLE");
    }
    entry = entry_of(table);
    entry_format_create(out, &entry, SECRETS_MASKED);
    return true;
}
