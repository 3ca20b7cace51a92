#include "catalog/catalog.h"

#include "base/log.h"
#include "catalog/definition.h"
#include "catalog/entries.h"

typedef struct {
    Str type;
    Str default_database;
} MemoryCatalogConfig;

static const Option memory_catalog_options[] = {
    {.key = "type", FIELD(MemoryCatalogConfig, type), .required = true},
    {.key = "default-database",
     FIELD(MemoryCatalogConfig, default_database),
     .fallback = "default"},
    {0},
};

static void add_entry(Catalog *catalog, Entry entry) {
    entry.home.catalog = str_copy(catalog->arena, entry.home.catalog);
    entry.home.database = str_copy(catalog->arena, entry.home.database);
    entry.name = str_copy(catalog->arena, entry.name);
    entry.text = str_copy(catalog->arena, entry.text);
    ARRAY_PUSH(catalog->arena, &catalog->entries, entry);
}

static void add_catalog(Catalog *catalog, Str name, Str default_database) {
    add_entry(catalog, (Entry){OBJECT_CATALOG, .name = name, .text = default_database});
    add_entry(catalog, (Entry){OBJECT_DATABASE, {name}, default_database});
}

Catalog *catalog_new(void) {
    Arena *arena = arena_new();
    Catalog *catalog = ARENA_NEW(arena, Catalog);
    catalog->arena = arena;
    catalog->current = (Namespace){STR("default_catalog"), STR("default_database")};
    add_catalog(catalog, catalog->current.catalog, catalog->current.database);
    return catalog;
}

void catalog_free(Catalog **catalog) {
    Arena *arena = *catalog ? (*catalog)->arena : NULL;
    arena_free(&arena);
    *catalog = NULL;
}

Namespace catalog_current(const Catalog *catalog) {
    return catalog->current;
}

bool catalog_find_table(const Catalog *catalog, Namespace current, const AstNames *name,
                        const CatalogTable **out, Error *err) {
    Entry wanted;
    TRY(entry_named(current, OBJECT_TABLE, name, &wanted, err));
    wanted.temporary = true;
    const Entry *found = entry_find(catalog, &wanted);
    wanted.temporary = false;
    if (!found)
        found = entry_find(catalog, &wanted);
    if (!found)
        return FAIL_MISSING(catalog, &wanted, ast_names_span(name), err);
    *out = found->table;
    return true;
}

static bool statement_entry(const Catalog *catalog, const Statement *statement, Entry *out,
                            Error *err) {
    TRY(entry_named(catalog->current, statement->object, &statement->name, out, err));
    out->temporary = statement->temporary;
    return true;
}

// As in Flink, something temporary needs no database to exist.
static bool check_new_name(const Catalog *catalog, const Statement *create, const Entry *entry,
                           bool *is_free, Error *err) {
    Span span = ast_names_span(&create->name);
    if (!entry->temporary)
        TRY(entry_check_home(catalog, entry, span, err));
    const Entry *old = entry_find(catalog, entry);
    *is_free = !old;
    if (old && !create->conditional)
        return FAIL_AT(err, span, "%s \"%s\" already exists", object_kind_name(old->object),
                       old->name.data);
    return true;
}

static bool define_view(const Catalog *catalog, const Statement *create, CatalogTable *view,
                        Error *err) {
    const AstNames *columns = &create->column_aliases;
    for (size_t i = 0; i < columns->count; i++)
        for (size_t earlier = 0; earlier < i; earlier++)
            if (str_equal(columns->items[earlier].text, columns->items[i].text))
                return FAIL_AT(err, columns->items[i].span, "column \"%s\" is declared twice",
                               columns->items[i].text.data);
    view->query = create->query;
    view->query_text = create->text;
    view->column_aliases = *columns;
    view->query_namespace = catalog->current;
    return true;
}

static bool define_table(const Catalog *catalog, Arena *arena, const Statement *create,
                         CatalogTable *table, Error *err) {
    const AstNames *like_name = &create->table.like;
    const CatalogTable *like = NULL;
    if (like_name->count > 0)
        TRY(catalog_find_table(catalog, catalog->current, like_name, &like, err));
    if (like && like->query)
        return FAIL_AT(err, ast_names_span(like_name), "LIKE needs a table, but \"%s\" is a view",
                       like->name.text.data);
    return table_define(arena, create, like, table, err);
}

bool catalog_build_table(const Catalog *catalog, Arena *arena, const Statement *create,
                         const CatalogTable **out, Error *err) {
    *out = NULL;
    Entry entry;
    bool is_free;
    TRY(statement_entry(catalog, create, &entry, err));
    TRY(check_new_name(catalog, create, &entry, &is_free, err));
    if (!is_free)
        return true;

    CatalogTable *table = ARENA_NEW(arena, CatalogTable);
    table->home = entry.home;
    table->name = create->name.items[create->name.count - 1];
    table->temporary = create->temporary;
    table->comment = create->comment;
    TRY(create->object == OBJECT_VIEW ? define_view(catalog, create, table, err)
                                      : define_table(catalog, arena, create, table, err));
    *out = table;
    return true;
}

void catalog_add_table(Catalog *catalog, Arena *arena, const CatalogTable *table) {
    arena_keep(catalog->arena, arena);
    ObjectKind object = table->query ? OBJECT_VIEW : OBJECT_TABLE;
    add_entry(catalog, (Entry){object, table->home, table->name.text, table->temporary, table});
}

static bool create_catalog(Catalog *catalog, const Statement *create, Str name, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    MemoryCatalogConfig config = {0};
    if (!options_read(arena, memory_catalog_options, &create->options, &config, err))
        return WITH_SPAN(err, ast_names_span(&create->name));
    if (!str_is(config.type, "generic_in_memory")) {
        error_set(err, settings_find(&create->options, STR("type"))->span,
                  "a catalog of type \"%s\" is not supported",
                  str_excerpt(arena, config.type).data);
        return WITH_HINT(err, "The only type is generic_in_memory. Declare each table with "
                              "CREATE TABLE.");
    }
    const Option *const tables[] = {memory_catalog_options, NULL};
    TRY(options_refuse_unknown(tables, &create->options, "a generic_in_memory catalog", err));
    add_catalog(catalog, name, config.default_database);
    return true;
}

static bool create_entry(Catalog *catalog, const Statement *create, Entry entry, Error *err) {
    bool is_free;
    TRY(check_new_name(catalog, create, &entry, &is_free, err));
    if (!is_free)
        return true;
    if (entry.object == OBJECT_CATALOG)
        return create_catalog(catalog, create, entry.name, err);
    if (entry.object == OBJECT_FUNCTION)
        log_notice("function \"%s\" needs Flink; a statement that calls it will be refused",
                   entry.name.data);
    else if (create->options.count > 0)
        log_notice("the options of database \"%s\" have no effect", entry.name.data);
    entry.text = create->text;
    add_entry(catalog, entry);
    return true;
}

// Whether `outer` is the catalog or the database that has this home in it.
static bool holds(const Entry *outer, Namespace home) {
    if (outer->object == OBJECT_CATALOG)
        return str_equal(home.catalog, outer->name);
    return outer->object == OBJECT_DATABASE && str_equal(home.catalog, outer->home.catalog) &&
           str_equal(home.database, outer->name);
}

static bool check_droppable(const Catalog *catalog, const Statement *drop, const Entry *entry,
                            Error *err) {
    Span span = ast_names_span(&drop->name);
    if (holds(entry, catalog->current)) {
        error_set(err, span, "%s \"%s\" is in use", object_kind_name(entry->object),
                  entry->name.data);
        return WITH_HINT(err, "USE another one first.");
    }
    bool must_be_empty = entry->object == OBJECT_DATABASE && !drop->cascade;
    for (size_t i = 0; must_be_empty && i < catalog->entries.count; i++) {
        const Entry *inner = &catalog->entries.items[i];
        if (!inner->temporary && holds(entry, inner->home)) {
            error_set(err, span, "database \"%s\" is not empty", entry->name.data);
            return WITH_HINT(err, "Add CASCADE to drop what it holds.");
        }
    }
    return true;
}

static void remove_entry(Catalog *catalog, const Entry *entry) {
    Entry dropped = *entry;
    size_t kept = 0;
    for (size_t i = 0; i < catalog->entries.count; i++) {
        const Entry *other = &catalog->entries.items[i];
        if (other != entry && (other->temporary || !holds(&dropped, other->home)))
            catalog->entries.items[kept++] = *other;
    }
    catalog->entries.count = kept;
}

static bool fail_other_kind(const Entry *entry, Span span, Error *err) {
    static const char *const keywords[] = {
        [OBJECT_TABLE] = "TABLE", [OBJECT_VIEW] = "VIEW", [OBJECT_FUNCTION] = "FUNCTION"};
    error_set(err, span, "\"%s\" is a %s %s", entry->name.data,
              entry->temporary ? "temporary" : "permanent", object_kind_name(entry->object));
    return WITH_HINT(err, "Use DROP %s%s.", entry->temporary ? "TEMPORARY " : "",
                     keywords[entry->object]);
}

static bool drop_entry(Catalog *catalog, const Statement *drop, Entry wanted, Error *err) {
    Span span = ast_names_span(&drop->name);
    Entry twin_name = wanted;
    twin_name.temporary = !wanted.temporary;
    const Entry *twin = entry_find(catalog, &twin_name);
    const Entry *entry = entry_find(catalog, &wanted);
    if (twin && twin->temporary && twin->object == wanted.object) // It hides the one meant.
        return fail_other_kind(twin, span, err);
    if (entry && entry->object == wanted.object) {
        TRY(check_droppable(catalog, drop, entry, err));
        remove_entry(catalog, entry);
        return true;
    }
    if (drop->conditional)
        return true;
    if (entry || twin)
        return fail_other_kind(entry ? entry : twin, span, err);
    return FAIL_MISSING(catalog, &wanted, span, err);
}

static bool use_entry(Catalog *catalog, const Statement *use, Entry wanted, Error *err) {
    const Entry *entry = entry_find(catalog, &wanted);
    if (!entry)
        return FAIL_MISSING(catalog, &wanted, ast_names_span(&use->name), err);
    if (entry->object == OBJECT_DATABASE)
        catalog->current = (Namespace){entry->home.catalog, entry->name};
    else if (!holds(entry, catalog->current))
        catalog->current = (Namespace){entry->name, entry->text};
    return true;
}

bool catalog_execute(Catalog *catalog, const Statement *statement, Error *err) {
    Entry entry;
    TRY(statement_entry(catalog, statement, &entry, err));
    if (statement->kind == STATEMENT_CREATE)
        return create_entry(catalog, statement, entry, err);
    if (statement->kind == STATEMENT_DROP)
        return drop_entry(catalog, statement, entry, err);
    ASSERT(statement->kind == STATEMENT_USE);
    return use_entry(catalog, statement, entry, err);
}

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
    return entry_check_home(catalog, out, ast_names_span(&show->name), err);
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
    if (out->count > 0)
        qsort(out->items, out->count, sizeof *out->items, compare_names);
    return true;
}

bool catalog_show_create(const Catalog *catalog, const Statement *show, Buffer *out, Error *err) {
    const CatalogTable *table;
    TRY(catalog_find_table(catalog, catalog->current, &show->name, &table, err));
    bool is_view = table->query;
    if (is_view != (show->object == OBJECT_VIEW)) {
        error_set(err, ast_names_span(&show->name), "\"%s\" is a %s", table->name.text.data,
                  is_view ? "view" : "table");
        return WITH_HINT(err, "Use SHOW CREATE %s.", is_view ? "VIEW" : "TABLE");
    }
    table_format_create(out, table);
    return true;
}

// One that shares a built-in function's name is refused too, since Flink may prefer it.
bool catalog_refuse_declared_functions(const Catalog *catalog, const Statement *statement,
                                       Error *err) {
    for (size_t i = 0; i < catalog->entries.count; i++) {
        const Entry *entry = &catalog->entries.items[i];
        for (size_t j = 0; entry->object == OBJECT_FUNCTION && j < statement->called.count; j++) {
            AstName called = statement->called.items[j];
            if (!str_equal_nocase(called.text, entry->name))
                continue;
            error_set(err, called.span, "function \"%s\" needs Flink: Millrace cannot run %s",
                      entry->name.data, entry->text.data);
            return WITH_HINT(err, "Replace the call with built-in functions.");
        }
    }
    return true;
}
