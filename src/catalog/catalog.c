#include "catalog/catalog.h"

#include "base/log.h"
#include "catalog/catalog_file.h"
#include "catalog/definition.h"
#include "catalog/live.h"

static const Option memory_catalog_options[] = {
    {.key = "type"},
    {.key = "default-database"},
    {0},
};

// Takes the place of any entry of the same name.
static void put_entry(Catalog *catalog, Entry entry) {
    Arena *arena = catalog->arena;
    entry.home.catalog = str_copy(arena, entry.home.catalog);
    entry.home.database = str_copy(arena, entry.home.database);
    entry.name = str_copy(arena, entry.name);
    entry.text = str_copy(arena, entry.text);
    Settings written = entry.options;
    entry.options = (Settings){0};
    for (size_t i = 0; i < written.count; i++) {
        Setting option = written.items[i];
        ARRAY_PUSH(
            arena, &entry.options,
            (Setting){str_copy(arena, option.key), str_copy(arena, option.value), option.span});
    }
    const Entry *old = entry_find(catalog, &entry);
    if (old)
        catalog->entries.items[old - catalog->entries.items] = entry;
    else
        ARRAY_PUSH(arena, &catalog->entries, entry);
    if (entry.object == OBJECT_CATALOG && !entry.live)
        put_entry(catalog, (Entry){OBJECT_DATABASE, {entry.name}, entry.text});
}

static bool add_entry(Catalog *catalog, Entry entry, Error *err) {
    entry.stored = catalog->stores_changes && !entry.temporary;
    if (entry.stored)
        TRY(catalog_file_add(catalog->path, &entry, err));
    put_entry(catalog, entry);
    return true;
}

Catalog *catalog_new(const Variables *variables) {
    Arena *arena = arena_new();
    Catalog *catalog = ARENA_NEW(arena, Catalog);
    catalog->arena = arena;
    catalog->current = (Namespace){STR("default_catalog"), STR("default_database")};
    catalog->variables = variables;
    put_entry(catalog, (Entry){OBJECT_CATALOG, .name = catalog->current.catalog,
                               .text = catalog->current.database});
    return catalog;
}

void catalog_free(Catalog **catalog) {
    Arena *arena = *catalog ? (*catalog)->arena : NULL;
    arena_free(&arena);
    *catalog = NULL;
}

void catalog_store_changes(Catalog *catalog, bool stores) {
    catalog->stores_changes = stores && catalog->path;
}

void catalog_stage_table(Catalog *catalog, const CatalogTable *table) {
    ARRAY_PUSH(catalog->arena, &catalog->staged, table);
}

void catalog_unstage_tables(Catalog *catalog) {
    catalog->staged.count = 0;
}

Namespace catalog_current(const Catalog *catalog) {
    return catalog->current;
}

static const CatalogTable *find_staged(const Catalog *catalog, const Entry *wanted) {
    for (size_t i = 0; i < catalog->staged.count; i++) {
        Entry staged = entry_of(catalog->staged.items[i]);
        if (entry_is_sibling(&staged, wanted) && str_equal(staged.name, wanted->name))
            return staged.table;
    }
    return NULL;
}

bool catalog_find_table(const Catalog *catalog, Namespace current, const AstNames *name,
                        const CatalogTable **out, Error *err) {
    Entry wanted;
    TRY(entry_named(current, OBJECT_TABLE, name, &wanted, err));
    *out = find_staged(catalog, &wanted);
    if (*out)
        return true;
    wanted.temporary = true;
    const Entry *found = entry_find(catalog, &wanted);
    wanted.temporary = false;
    if (!found)
        found = entry_find(catalog, &wanted);
    if (!found && live_catalog_above(catalog, &wanted))
        return live_find_table(catalog, &wanted, ast_names_span(name), out, err);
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

static bool refuse_live(const Catalog *catalog, const Entry *entry, Span span, Error *err) {
    if (entry->temporary || !live_catalog_above(catalog, entry))
        return true;
    error_set(err, span, "catalog \"%.*s\" shows a database server, and cannot create or drop a %s",
              STR_ARG(entry->home.catalog), object_kind_name(entry->object));
    return WITH_HINT(err, "It takes what is TEMPORARY, and CREATE TABLE or DATABASE ... AS.");
}

// As in Flink, something temporary needs no database to exist.
static bool check_new_name(const Catalog *catalog, const Statement *create, const Entry *entry,
                           bool *is_free, Error *err) {
    Span span = ast_names_span(&create->name);
    TRY(refuse_live(catalog, entry, span, err));
    if (!entry->temporary)
        TRY(entry_check_home(catalog, entry, span, err));
    if (entry_family(entry) == OBJECT_TABLE && find_staged(catalog, entry))
        return FAIL_AT(err, span, "the statement set creates table \"%s\" twice", entry->name.data);
    const Entry *old = entry_find(catalog, entry);
    if (old && old->stored && !catalog->stores_changes && !create->conditional) {
        log_notice("%s \"%s\" hides the one in catalog file \"%s\"",
                   object_kind_name(entry->object), old->name.data, catalog->path);
        old = NULL;
    }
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

static bool build_table(const Catalog *catalog, Arena *arena, const Statement *create, Entry entry,
                        const CatalogTable **out, Error *err) {
    CatalogTable *table = ARENA_NEW(arena, CatalogTable);
    table->home = entry.home;
    table->name = create->name.items[create->name.count - 1];
    table->temporary = create->temporary;
    table->comment = create->comment;
    *out = table;
    return create->object == OBJECT_VIEW ? define_view(catalog, create, table, err)
                                         : define_table(catalog, arena, create, table, err);
}

bool catalog_build_table(const Catalog *catalog, Arena *arena, const Statement *create,
                         const CatalogTable **out, Error *err) {
    *out = NULL;
    Entry entry;
    bool is_free;
    TRY(statement_entry(catalog, create, &entry, err));
    TRY(check_new_name(catalog, create, &entry, &is_free, err));
    return !is_free || build_table(catalog, arena, create, entry, out, err);
}

bool catalog_add_table(Catalog *catalog, Arena *arena, const CatalogTable *table, Error *err) {
    arena_keep(catalog->arena, arena);
    return add_entry(catalog, entry_of(table), err);
}

static bool define_catalog(const Statement *create, Entry *entry, Error *err) {
    const Setting *type = settings_find(&create->options, STR("type"));
    if (!type)
        return FAIL_AT(err, ast_names_span(&create->name), "option \"type\" is required");
    entry->options = create->options;
    if (!str_is(type->value, "generic_in_memory"))
        return live_catalog_define(type, entry, err) ||
               WITH_SPAN(err, ast_names_span(&create->name));
    const Setting *database = settings_find(&create->options, STR("default-database"));
    entry->text = database ? database->value : STR("default");
    const Option *const tables[] = {memory_catalog_options, NULL};
    return options_refuse_unknown(tables, &create->options, "a generic_in_memory catalog", err);
}

static bool create_entry(Catalog *catalog, const Statement *create, Entry entry, Error *err) {
    bool is_free;
    TRY(check_new_name(catalog, create, &entry, &is_free, err));
    if (!is_free)
        return true;
    entry.text = create->text;
    if (entry.object == OBJECT_CATALOG)
        TRY(define_catalog(create, &entry, err));
    else if (entry.object == OBJECT_FUNCTION)
        log_notice("function \"%s\" needs Flink; a statement that calls it will be refused",
                   entry.name.data);
    else if (create->options.count > 0)
        log_notice("the options of database \"%s\" have no effect", entry.name.data);
    return add_entry(catalog, entry, err);
}

// It was checked when it was made, and what it refers to may have gone since.
static bool load_definition(Catalog *catalog, SourceTexts *texts, const StoredDefinition *stored,
                            Error *err) {
    Arena *arena = catalog->arena;
    Script script;
    Statement *create;
    Entry entry;
    Str title = str_format(arena, "%s(%s)", catalog->path, str_excerpt(arena, stored->name).data);
    TRY(source_texts_add(texts, title, stored->statement, &script, err));
    TRY(parser_next(arena, &script, &create, err));
    if (!create || create->kind != STATEMENT_CREATE)
        return FAIL(err, "%s is not a CREATE statement", title.data);
    catalog->current = stored->current;
    TRY(statement_entry(catalog, create, &entry, err));
    entry.text = create->text;
    entry.stored = true;
    if (entry.object == OBJECT_CATALOG)
        TRY(define_catalog(create, &entry, err));
    if (entry_family(&entry) == OBJECT_TABLE)
        TRY(build_table(catalog, arena, create, entry, &entry.table, err));
    put_entry(catalog, entry);
    return true;
}

bool catalog_load(Catalog *catalog, const char *path, SourceTexts *texts, Error *err) {
    catalog->path = str_copy(catalog->arena, str_from(path)).data;
    Namespace current = catalog->current;
    StoredDefinitions stored;
    TRY(catalog_file_read(path, catalog->arena, &stored, err));
    for (size_t i = 0; i < stored.count; i++)
        TRY(load_definition(catalog, texts, &stored.items[i], err));
    catalog->current = current;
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
    error_set(err, span, "\"%s\" is a %s %s", entry->name.data,
              entry->temporary ? "temporary" : "permanent", object_kind_name(entry->object));
    return WITH_HINT(err, "Use DROP %s%s.", entry->temporary ? "TEMPORARY " : "",
                     object_kind_keyword(entry->object));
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
        if (catalog->stores_changes && !entry->temporary)
            TRY(catalog_file_remove(catalog->path, entry, err));
        remove_entry(catalog, entry);
        return true;
    }
    TRY(refuse_live(catalog, &wanted, span, err));
    if (drop->conditional)
        return true;
    if (entry || twin)
        return fail_other_kind(entry ? entry : twin, span, err);
    return FAIL_MISSING(catalog, &wanted, span, err);
}

static bool use_entry(Catalog *catalog, const Statement *use, Entry wanted, Error *err) {
    Span span = ast_names_span(&use->name);
    const Entry *server = live_catalog_above(catalog, &wanted);
    if (server) {
        TRY(live_check_database(catalog, &wanted, span, err));
        catalog->current = (Namespace){server->name, str_copy(catalog->arena, wanted.name)};
        return true;
    }
    const Entry *entry = entry_find(catalog, &wanted);
    if (!entry)
        return FAIL_MISSING(catalog, &wanted, span, err);
    Setting database = {STR("default-database"), entry->text, span};
    if (entry->live)
        TRY(variables_expand(catalog->arena, catalog->variables, &database, err));
    if (entry->object == OBJECT_DATABASE)
        catalog->current = (Namespace){entry->home.catalog, entry->name};
    else if (!holds(entry, catalog->current))
        catalog->current = (Namespace){entry->name, database.value};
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
