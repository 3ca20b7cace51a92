#include "catalog/entries.h"

#include "base/suggest.h"

bool entry_named(Namespace current, ObjectKind object, const AstNames *name, Entry *out,
                 Error *err) {
    static const char *const forms[] = {"name", "catalog.name", "catalog.database.name"};
    size_t levels = MIN((size_t)object, (size_t)OBJECT_TABLE) + 1;
    if (name->count > levels) {
        error_set(err, ast_names_span(name), "the %s's name has too many parts",
                  object_kind_name(object));
        return WITH_HINT(err, "Its longest form is %s. Put a name that holds a dot in backticks.",
                         forms[levels - 1]);
    }
    Str path[] = {current.catalog, current.database, {0}};
    for (size_t i = 0; i < name->count; i++)
        path[levels - name->count + i] = name->items[i].text;
    *out = (Entry){.object = object, .name = path[levels - 1]};
    if (levels > 1)
        out->home.catalog = path[0];
    if (levels > 2)
        out->home.database = path[1];
    return true;
}

ObjectKind entry_family(const Entry *entry) {
    return entry->object == OBJECT_VIEW ? OBJECT_TABLE : entry->object;
}

bool entry_is_sibling(const Entry *a, const Entry *b) {
    return entry_family(a) == entry_family(b) && str_equal(a->home.catalog, b->home.catalog) &&
           str_equal(a->home.database, b->home.database);
}

static bool have_one_name(const Entry *a, const Entry *b) {
    return a->object == OBJECT_FUNCTION ? str_equal_nocase(a->name, b->name)
                                        : str_equal(a->name, b->name);
}

const Entry *entry_find(const Catalog *catalog, const Entry *wanted) {
    for (size_t i = 0; i < catalog->entries.count; i++) {
        const Entry *entry = &catalog->entries.items[i];
        if (have_one_name(entry, wanted) && entry->temporary == wanted->temporary &&
            entry_is_sibling(entry, wanted))
            return entry;
    }
    return NULL;
}

bool entry_check_home(const Catalog *catalog, const Entry *entry, Span span, Error *err) {
    if (entry->object == OBJECT_CATALOG)
        return true;
    Entry parent = {OBJECT_CATALOG, .name = entry->home.catalog};
    if (entry->object != OBJECT_DATABASE)
        parent = (Entry){OBJECT_DATABASE, {entry->home.catalog}, entry->home.database};
    return entry_find(catalog, &parent) || FAIL_MISSING(catalog, &parent, span, err);
}

void entry_report_missing(const Catalog *catalog, const Entry *wanted, Span span, Error *err) {
    if (!entry_check_home(catalog, wanted, span, err))
        return;
    error_set(err, span, "%s \"%.*s\" does not exist", object_kind_name(wanted->object),
              STR_ARG(wanted->name));
    Suggestion suggestion = {.given = wanted->name};
    for (size_t i = 0; i < catalog->entries.count; i++) {
        const Entry *entry = &catalog->entries.items[i];
        if (entry_is_sibling(entry, wanted))
            suggestion_offer(&suggestion, entry->name);
        else if (entry->table && entry_family(wanted) == OBJECT_TABLE &&
                 have_one_name(entry, wanted))
            error_hint(err, "There is one in %.*s.%.*s.", STR_ARG(entry->home.catalog),
                       STR_ARG(entry->home.database));
    }
    suggestion_hint(&suggestion, err);
}

Entry entry_of(const CatalogTable *table) {
    return (Entry){table->query ? OBJECT_VIEW : OBJECT_TABLE, table->home, table->name.text,
                   table->temporary, .table = table};
}
