#include "connectors/db/table_names.h"

#include <ctype.h>

#include "connectors/db/evolution.h"
#include "connectors/db/statement.h"

void db_table_names_free(DbTableNames *names) {
    hash_map_free(&names->owners);
}

// SQLite, the one without namespaces, also ignores the case of ASCII letters.
static MapEntry *entry_of(DbTableNames *names, const DbSinkConfig *config,
                          const TableVersion *table, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    DbDeclaration declared;
    if (!db_declare_version(arena, config, table, &declared, err))
        return NULL;
    const DbDriver *driver = declared.server->driver;
    CLEANUP(buffer_free) Buffer name = {0};
    db_sql_table_name(&name, driver->name_quote, declared.namespace, declared.name);
    for (size_t i = 0; !driver->has_namespaces && i < name.len; i++)
        name.data[i] = (char)tolower((unsigned char)name.data[i]);
    if (!names->owners)
        names->owners = hash_map_new();
    Str key = buffer_str(&name);
    return hash_map_obtain(names->owners, key, hash_bytes(key), 0, NULL);
}

bool db_table_names_claim(DbTableNames *names, const DbSinkConfig *config,
                          const TableVersion *table, Error *err) {
    MapEntry *entry = entry_of(names, config, table, err);
    TRY(entry);
    CLEANUP(arena_free) Arena *arena = arena_new();
    Str claimant = table_version_name(arena, table);
    if (entry->value_size == 0)
        hash_map_set_value(names->owners, entry, claimant);
    if (str_equal(map_entry_value(entry), claimant))
        return true;
    error_set(err, (Span){0}, "tables %.*s and %s would both be written to %.*s",
              STR_ARG(map_entry_value(entry)), claimant.data, STR_ARG(map_entry_key(entry)));
    return WITH_HINT(err, "Route one of them to another name, or both to the same.");
}

void db_table_names_release(DbTableNames *names, const DbSinkConfig *config,
                            const TableVersion *table) {
    MapEntry *entry = entry_of(names, config, table, &(Error){0});
    ASSERT(entry);
    hash_map_remove(names->owners, entry);
}
