// Hologres wants a partitioned table written child by child. A child is found by its bound, never
// by its name, and anew for each block, since old ones are dropped and new ones added all the time.
#include <inttypes.h>

#include "base/clock.h"
#include "base/hash_map.h"
#include "base/values/encoding.h"
#include "connectors/db/drivers/postgres_internal.h"
#include "connectors/db/rows.h"
#include "connectors/db/statement.h"
#include "connectors/db/value.h"

enum { NAME_SUFFIX_BYTES = 14 };

static const char children_query[] =
    "SELECT quote_ident(n.nspname) || '.' || quote_ident(c.relname), "
    "pg_get_expr(c.relpartbound, c.oid) FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid "
    "JOIN pg_namespace n ON n.oid = c.relnamespace WHERE i.inhparent = %s::regclass";

typedef struct {
    DbSession *session;
    Arena *arena;
    const DbTable *parent;
    HashMap *children; // From a value's text to a DbTable.
    bool has_default;
} Partitions;

static void partitions_free(Partitions *partitions) {
    hash_map_free(&partitions->children);
}

static void add_child(Partitions *partitions, Str value, Str quoted) {
    DbTable *child = arena_copy(partitions->arena, partitions->parent, sizeof *child);
    child->quoted = str_copy(partitions->arena, quoted);
    MapEntry *entry =
        hash_map_obtain(partitions->children, value, hash_bytes(value), sizeof child, NULL);
    *(const DbTable **)entry->value = child;
}

static const DbTable *find_child(const Partitions *partitions, Str value) {
    const MapEntry *entry = hash_map_find(partitions->children, value, hash_bytes(value));
    return entry ? *(const DbTable **)entry->value : NULL;
}

// From what follows FOR VALUES IN (, such as:  1, 'it''s', NULL)
static void add_bound(Partitions *partitions, Str list, Str quoted) {
    CLEANUP(buffer_free) Buffer value = {0};
    bool in_quotes = false;
    for (size_t i = 0; i < list.len; i++) {
        char byte = list.data[i];
        if (byte == '\'') {
            if (!in_quotes && i > 0 && list.data[i - 1] == '\'')
                buffer_append_char(&value, byte);
            in_quotes = !in_quotes;
        } else if (!in_quotes && (byte == ',' || byte == ')')) {
            if (!str_ends_with(str_slice(list, 0, i), STR("NULL")))
                add_child(partitions, buffer_str(&value), quoted);
            value.len = 0;
        } else if (in_quotes || byte != ' ') {
            buffer_append_char(&value, byte);
        }
    }
}

static bool list_children(Partitions *partitions, Error *err) {
    Arena *arena = partitions->arena;
    Str sql =
        str_format(arena, children_query, postgres_literal(arena, partitions->parent->quoted));
    const Batch *found;
    TRY(db_query_text(&db_postgres_driver, partitions->session, arena, sql.data, 2, &found, err));
    for (size_t row = 0; row < found->rows; row++) {
        Str start;
        Str list;
        if (str_cut(db_text_at(found, row, 1), STR("("), &start, &list))
            add_bound(partitions, list, db_text_at(found, row, 0));
        else
            partitions->has_default = true;
    }
    return true;
}

static Str quote_child(const Partitions *partitions, Str name) {
    CLEANUP(buffer_free) Buffer quoted = {0};
    db_sql_table_name(&quoted, '"', partitions->parent->namespace, name);
    return str_copy(partitions->arena, buffer_str(&quoted));
}

// parent_value; or, if that is taken or too long, what fits of it and then the time.
static bool name_child(const Partitions *partitions, Str value, Str *quoted, Error *err) {
    Arena *arena = partitions->arena;
    Str name = str_format(arena, "%.*s_%.*s", STR_ARG(partitions->parent->name), STR_ARG(value));
    *quoted = quote_child(partitions, name);
    const Batch *taken;
    Str sql =
        str_format(arena, "SELECT to_regclass(%s) IS NOT NULL", postgres_literal(arena, *quoted));
    TRY(db_query_text(&db_postgres_driver, partitions->session, arena, sql.data, 1, &taken, err));
    if (name.len <= POSTGRES_MAX_NAME_BYTES && taken->rows == 1 && !db_flag_at(taken, 0, 0))
        return true;
    name.len = MIN(name.len, POSTGRES_MAX_NAME_BYTES - NAME_SUFFIX_BYTES);
    name.len = utf8_valid_prefix(name);
    *quoted = quote_child(partitions,
                          str_format(arena, "%.*s_%" PRId64, STR_ARG(name), clock_epoch_ms()));
    return true;
}

static bool create_child(Partitions *partitions, Str value, Error *err) {
    Arena *arena = partitions->arena;
    Str quoted;
    TRY(name_child(partitions, value, &quoted, err));
    Str sql = str_format(arena, "CREATE TABLE %s PARTITION OF %s FOR VALUES IN (%s)", quoted.data,
                         partitions->parent->quoted.data, postgres_literal(arena, value));
    if (db_postgres_driver.execute(partitions->session, sql.data, err)) {
        add_child(partitions, value, quoted);
        return true;
    }
    Error second; // Another writer may have been quicker.
    return list_children(partitions, &second) && find_child(partitions, value);
}

// Only for these types is the text of a value sure to be that of its bound.
bool postgres_check_partitioning(Arena *arena, const DbDeclaration *table, Error *err) {
    const ColumnList *columns = &table->version->partition_keys;
    if (columns->count == 0)
        return true;
    if (columns->count > 1)
        return FAIL(err, "it has %zu partition keys, and may have only one", columns->count);
    Field field = table->schema.items[columns->items[0]];
    if (table->key.count && !column_list_covers(&table->key, columns)) {
        error_set(err, (Span){0}, "its partition key \"%.*s\" is not part of its primary key",
                  STR_ARG(field.name));
        return WITH_HINT(err, "Add it to the transform's primary-keys.");
    }
    if (field.type.id == TYPE_VARCHAR || field.type.id == TYPE_DATE || type_is_integer(field.type))
        return true;
    error_set(err, (Span){0}, "its partition key \"%.*s\" is %s", STR_ARG(field.name),
              type_name(arena, field.type));
    return WITH_HINT(err, "Partition by a column of text, integers or dates.");
}

bool postgres_route(DbSession *self, Arena *arena, const DbBinding *target, const Batch *changes,
                    bool creates, const DbTable **homes, Error *err) {
    size_t column = 0;
    while (target->columns.items[column] != target->table->partition_column)
        column++;
    const Vector *values = &changes->columns[column];
    CLEANUP(partitions_free) Partitions partitions = {self, arena, target->table, hash_map_new()};
    TRY(list_children(&partitions, err));
    CLEANUP(buffer_free) Buffer text = {0};
    for (size_t row = 0; row < changes->rows; row++) {
        homes[row] = target->table;
        if (vector_is_null(values, row))
            continue;
        text.len = 0;
        db_value_format(&text, values, row, target->table->partition_column->kind, target->zone);
        Str value = {buffer_c_string(&text), text.len};
        bool may_create = creates && !partitions.has_default &&
                          batch_kind(changes, row) != ROW_DELETE && !db_has_nul(value);
        if (may_create && !find_child(&partitions, value))
            TRY(create_child(&partitions, value, err));
        const DbTable *child = find_child(&partitions, value);
        homes[row] = child ? child : target->table;
    }
    return true;
}
