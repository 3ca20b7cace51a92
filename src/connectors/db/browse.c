#include "connectors/db/browse.h"

#include "connectors/db/rows.h"
#include "connectors/db/table.h"

static int compare_names(const void *left, const void *right) {
    return str_compare(*(const Str *)left, *(const Str *)right);
}

// The namespaces if `namespace` is NULL, and otherwise its tables.
static bool list(const DbServer *server, Arena *arena, const Str *namespace, StrList *out,
                 Error *err) {
    CLEANUP(db_connection_close) DbConnection connection = {0};
    db_connection_init(&connection, server, DB_READING);
    CLEANUP(arena_free) Arena *scratch = arena_new();
    const Batch *found;
    TRY(db_connect(&connection, err));
    TRY(db_query_text(server->driver, connection.session, scratch, server->driver->tables_query, 2,
                      &found, err));
    *out = (StrList){0};
    for (size_t row = 0; row < found->rows; row++) {
        Str home = db_text_at(found, row, 0);
        Str name = db_text_at(found, row, 1);
        if (namespace ? name.len && str_equal(home, *namespace) : name.len == 0)
            ARRAY_PUSH(arena, out, str_copy(arena, namespace ? name : home));
    }
    if (out->count > 1)
        qsort(out->items, out->count, sizeof *out->items, compare_names);
    return true;
}

bool db_list_namespaces(const DbServer *server, Arena *arena, StrList *out, Error *err) {
    return list(server, arena, NULL, out, err);
}

bool db_list_tables(const DbServer *server, Arena *arena, Str namespace, StrList *out, Error *err) {
    return list(server, arena, &namespace, out, err);
}

static ColumnList primary_key(Arena *arena, const DbTable *table, const Schema *schema) {
    ColumnList key = {0};
    for (size_t i = 0; table->has_primary_key && i < table->unique_keys.items[0].count; i++) {
        const DbColumn *column = table->unique_keys.items[0].items[i];
        size_t position;
        if (!column || !schema_find(schema, column->name, &position))
            return (ColumnList){0};
        ARRAY_PUSH(arena, &key, position);
    }
    return key;
}

bool db_read_shape(const DbServer *server, Arena *arena, Str namespace, Str name,
                   bool tinyint1_is_number, DbTableShape *out, Error *err) {
    CLEANUP(db_connection_close) DbConnection connection = {0};
    db_connection_init(&connection, server, DB_READING);
    DbTable table;
    TRY(db_table_describe(&connection, arena, &(DbDeclaration){server, namespace, name}, &table,
                          err));
    *out = (DbTableShape){table.exists};
    for (size_t i = 0; i < table.columns.count; i++) {
        const DbColumn *column = table.columns.items[i];
        Type type = column->natural;
        if (tinyint1_is_number && str_starts_with(column->type, STR("tinyint(1)")) &&
            type.id == TYPE_BOOLEAN)
            type = type_of(TYPE_TINYINT);
        type.not_null = column->not_null;
        ARRAY_PUSH(arena, &out->schema, (Field){str_copy(arena, column->name), type});
    }
    out->key = primary_key(arena, &table, &out->schema);
    for (size_t i = 0; i < out->key.count; i++)
        out->schema.items[out->key.items[i]].type.not_null = true;
    return true;
}
