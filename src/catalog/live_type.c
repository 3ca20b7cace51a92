#include "catalog/live_type.h"

#include "connectors/hologres/server.h"
#include "connectors/jdbc/writing.h"
#include "connectors/registry.h"

#define TINYINT_KEY "catalog.table.treat-tinyint1-as-boolean"

typedef struct {
    int64_t property_version;
    bool tinyint1_is_boolean;
    Str metadata_columns;
} LiveConfig;

static const Option mysql_options[] = {
    {.key = "type"},
    {.key = "default-database"},
    {.key = "property-version", FIELD(LiveConfig, property_version), .fallback = "0", .max = 1},
    {.key = TINYINT_KEY, FIELD(LiveConfig, tinyint1_is_boolean)},
    {.key = "catalog.table.metadata-columns", FIELD(LiveConfig, metadata_columns)},
    {0},
};

static const Option hologres_options[] = {{.key = "type"}, {0}};

static const Option jdbc_options[] = {
    {.key = "type"},
    {.key = "default-database"},
    {.key = "base-url", .secret = true},
    {0},
};

static Setting name_mysql_database(Arena *arena, Setting address, Str database) {
    return (Setting){STR("database-name"), database};
}

static Setting name_hologres_database(Arena *arena, Setting address, Str database) {
    return (Setting){STR("dbname"), database};
}

// The name goes before the URL's properties. A SQLite file's name is a path, and stays as it is.
static Setting name_jdbc_database(Arena *arena, Setting url, Str database) {
    Str base;
    Str properties;
    bool has_properties = str_cut(url.value, STR("?"), &base, &properties);
    CLEANUP(buffer_free) Buffer text = {0};
    buffer_append_str(&text, base);
    if (!str_ends_with(base, STR("/")) && !str_ends_with(base, STR(":")))
        buffer_append_char(&text, '/');
    bool is_path = str_starts_with(base, STR("jdbc:sqlite:"));
    for (size_t i = 0; i < database.len; i++) {
        bool is_special = !is_path && strchr("%?&#/+ ", database.data[i]);
        buffer_printf(&text, is_special ? "%%%02X" : "%c", (unsigned char)database.data[i]);
    }
    if (has_properties)
        buffer_printf(&text, "?%.*s", STR_ARG(properties));
    url.key = STR("url");
    url.value = str_copy(arena, buffer_str(&text));
    return url;
}

static bool locate_mysql(const TableUse *use, DbDeclaration *out, Error *err) {
    return db_locate_mysql(use, NULL, (Str){0}, (Str){0}, out, err);
}

static bool locate_hologres(const TableUse *use, DbDeclaration *out, Error *err) {
    HologresAccess access;
    TRY(hologres_access_read(use, 0, &access, err));
    out->server = access.server;
    return true;
}

static const LiveType live_types[] = {
    {
        .name = "hologres",
        .own_options = hologres_options,
        .login_keys = (const char *const[]){"endpoint", "dbname", "username", "password", NULL},
        .default_database_key = "dbname",
        .table_key = "tablename",
        .name_database = name_hologres_database,
        .locate = locate_hologres,
    },
    {
        .name = "jdbc",
        .own_options = jdbc_options,
        .login_keys = (const char *const[]){"base-url", NULL},
        .default_database_key = "default-database",
        .table_key = "table-name",
        .name_database = name_jdbc_database,
        .locate = jdbc_locate,
    },
    {
        .name = "mysql",
        .own_options = mysql_options,
        .login_keys = (const char *const[]){"hostname", "port", "username", "password", NULL},
        .default_database_key = "default-database",
        .table_key = "table-name",
        .name_database = name_mysql_database,
        .locate = locate_mysql,
    },
};

// Defining one.

typedef ARRAY(const Option *) OptionTables;

static void add_tables(Arena *arena, OptionTables *all, const Option *const *tables) {
    for (; *tables; tables++)
        ARRAY_PUSH(arena, all, *tables);
}

static bool refuse_unknown(const LiveType *type, const Settings *options, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    Setting name = {.value = str_from(type->name)};
    const Connector *connector;
    const PipelineSink *sink;
    TRY(connector_find(&name, &connector, err) && pipeline_sink_find(&name, &sink, err));
    OptionTables known = {0};
    ARRAY_PUSH(arena, &known, type->own_options);
    add_tables(arena, &known, connector->options);
    add_tables(arena, &known, sink->options);
    ARRAY_PUSH(arena, &known, NULL);
    return options_refuse_unknown(known.items, options,
                                  str_format(arena, "a %s catalog", type->name).data, err);
}

static bool fail_unknown_type(const Setting *type, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    error_set(err, type->span, "a catalog of type \"%s\" is not supported",
              str_excerpt(arena, type->value).data);
    return WITH_HINT(err, "The types are generic_in_memory, hologres, jdbc and mysql.");
}

bool live_catalog_define(const Setting *type, Entry *catalog, Error *err) {
    for (size_t i = 0; i < COUNT_OF(live_types); i++)
        if (str_is(type->value, live_types[i].name))
            catalog->live = &live_types[i];
    if (!catalog->live)
        return fail_unknown_type(type, err);
    TRY(refuse_unknown(catalog->live, &catalog->options, err));
    const char *required[] = {catalog->live->login_keys[0], catalog->live->default_database_key};
    for (size_t i = 0; i < COUNT_OF(required); i++)
        if (!settings_find(&catalog->options, str_from(required[i])))
            return FAIL(err, "option \"%s\" is required", required[i]);
    catalog->text = settings_find(&catalog->options, str_from(required[1]))->value;
    return true;
}

const Entry *live_catalog_above(const Catalog *catalog, const Entry *entry) {
    const Entry *above = entry_find(catalog, &(Entry){OBJECT_CATALOG, .name = entry->home.catalog});
    return entry->object != OBJECT_CATALOG && above && above->live ? above : NULL;
}

// Places in one.

bool live_place_of(const Catalog *catalog, Arena *arena, const Entry *wanted, Span span,
                   LivePlace *out, Error *err) {
    const Entry *server = live_catalog_above(catalog, wanted);
    const LiveType *type = server->live;
    bool is_database = wanted->object == OBJECT_DATABASE;
    *out = (LivePlace){
        .type = type,
        .home = {server->name, str_copy(arena, is_database ? wanted->name : wanted->home.database)},
        .name = str_copy(arena, is_database ? (Str){0} : wanted->name),
        .span = span,
    };
    Settings all = {0};
    for (size_t i = 0; i < server->options.count; i++) {
        Setting option = server->options.items[i];
        TRY(variables_expand(arena, catalog->variables, &option, err));
        ARRAY_PUSH(arena, &all, option);
        if (!options_find((const Option *const[]){type->own_options, NULL}, option.key))
            ARRAY_PUSH(arena, &out->options, option);
    }
    LiveConfig config = {0};
    TRY(options_read(arena, type->own_options, &all, &config, err));
    out->tinyint1_is_number = settings_find(&all, STR(TINYINT_KEY)) ? !config.tinyint1_is_boolean
                                                                    : config.property_version == 1;
    out->metadata_columns = config.metadata_columns;
    out->default_database = settings_find(&all, str_from(type->default_database_key))->value;
    out->address = *settings_find(&all, str_from(type->login_keys[0]));
    live_place_move(arena, out, out->home.database);
    return true;
}

void live_place_move(Arena *arena, LivePlace *place, Str database) {
    Settings options = {0};
    for (size_t i = 0; i < place->options.count; i++)
        ARRAY_PUSH(arena, &options, place->options.items[i]);
    settings_put(arena, &options, place->type->name_database(arena, place->address, database));
    place->options = options;
    place->home.database = database;
}

bool live_place_find(const Catalog *catalog, Arena *arena, ObjectKind object, const AstNames *name,
                     LivePlace *out, Error *err) {
    Entry wanted;
    TRY(entry_named(catalog->current, object, name, &wanted, err));
    wanted.temporary = true;
    *out = (LivePlace){0};
    if (!live_catalog_above(catalog, &wanted) || entry_find(catalog, &wanted))
        return true;
    return live_place_of(catalog, arena, &wanted, ast_names_span(name), out, err);
}

const char *live_place_type(const LivePlace *place) {
    return place->type->name;
}

bool live_place_has_schemas(const LivePlace *place) {
    return place->type->locate == locate_hologres ||
           str_starts_with(place->address.value, STR("jdbc:postgresql:"));
}

bool live_place_is_file(const LivePlace *place) {
    return str_starts_with(place->address.value, STR("jdbc:sqlite:"));
}

void live_place_split(const LivePlace *place, Str *namespace, Str *name) {
    if (live_place_has_schemas(place) && str_cut(place->name, STR("."), namespace, name))
        return;
    bool has_databases = !live_place_has_schemas(place) && !live_place_is_file(place);
    *namespace = has_databases ? place->home.database : (Str){0};
    *name = place->name;
}

Settings live_place_options(Arena *arena, const LivePlace *place, const Option *const *known) {
    Settings options = {0};
    for (size_t i = 0; i < place->options.count; i++)
        if (options_find(known, place->options.items[i].key))
            ARRAY_PUSH(arena, &options, place->options.items[i]);
    return options;
}

bool catalog_lend_login(const Catalog *catalog, Arena *arena, const Setting *name, Str type,
                        Settings *options, Error *err) {
    Entry wanted = {OBJECT_CATALOG, .name = str_trim(name->value)};
    const Entry *server = entry_find(catalog, &wanted);
    if (!server) {
        entry_report_missing(catalog, &wanted, name->span, err);
        if (!err->hint[0])
            error_hint(err, "Make it with CREATE CATALOG in the shell, or in a file given to -i.");
        return false;
    }
    const char *own_type = server->live ? server->live->name : "generic_in_memory";
    if (!server->live || !str_is(type, own_type) || server->live->locate == jdbc_locate)
        return FAIL_AT(err, name->span, "catalog \"%s\" is of type %s, and has no login for %s",
                       server->name.data, own_type, str_excerpt(arena, type).data);
    for (const char *const *key = server->live->login_keys; *key; key++) {
        const Setting *written = settings_find(&server->options, str_from(*key));
        if (!written || settings_find(options, written->key))
            continue;
        Setting lent = *written;
        TRY(variables_expand(arena, catalog->variables, &lent, err));
        ARRAY_PUSH(arena, options, lent);
    }
    return true;
}
