// Creating and altering tables. SQLite cannot alter a column or a key in place, so for those the
// table is built anew, in one transaction, as its manual for ALTER TABLE advises.
#include <ctype.h>

#include "connectors/db/drivers/sqlite_internal.h"
#include "connectors/db/rows.h"
#include "connectors/db/statement.h"
#include "connectors/db/table.h"

enum { REAL_DIGITS = 15 }; // SQLite keeps no more of a number that is not an integer.

#define NEW_TABLE "millrace_rebuilding"

void sqlite_append_type(Buffer *sql, Type type, bool in_key) {
    if (type.id == TYPE_BOOLEAN || type_is_integer(type))
        buffer_append_text(sql, "INTEGER");
    else if (type_is_float(type))
        buffer_append_text(sql, "REAL");
    else if (type.id == TYPE_DECIMAL && type.precision <= REAL_DIGITS)
        buffer_printf(sql, "DECIMAL(%d, %d)", type.precision, type.scale);
    else if (type.id == TYPE_TIMESTAMP_LTZ)
        buffer_append_text(sql, SQLITE_INSTANT_TYPE);
    else
        buffer_append_text(sql, type_is_binary(type) ? "BLOB" : "TEXT");
}

bool sqlite_create_table(DbSession *self, const DbDeclaration *declared, Error *err) {
    CLEANUP(buffer_free) Buffer sql = {0};
    db_sql_create_table(&sql, declared, NULL);
    return db_sqlite_driver.execute(self, buffer_c_string(&sql), err);
}

static Type new_type(const DbAlteration *step) {
    return step->wanted->schema.items[step->change->column].type;
}

static void append_stored_key(Buffer *sql, const DbTable *table) {
    const DbColumns *key = &table->unique_keys.items[0];
    for (size_t i = 0; i < key->count; i++)
        buffer_printf(sql, "%s%s", i ? ", " : ", PRIMARY KEY (", key->items[i]->quoted.data);
    buffer_append_char(sql, ')');
}

// As db_sql_create_table would write them: after the step, or as they are if that is NULL.
static void append_columns(Buffer *sql, const DbTable *table, const DbAlteration *step) {
    for (size_t i = 0; i < table->columns.count; i++) {
        const DbColumn *column = table->columns.items[i];
        bool is_altered = step && column == step->column;
        buffer_printf(sql, "%s%s ", i ? ", " : "(", column->quoted.data);
        if (is_altered && step->changes_type)
            sqlite_append_type(sql, new_type(step), false);
        else
            buffer_append_str(sql, column->type);
        if (is_altered ? step->not_null : column->not_null)
            buffer_append_text(sql, " NOT NULL");
    }
    bool changes_key = step && step->change->kind == SCHEMA_CHANGE_KEY;
    if (changes_key && step->wanted->key.count) {
        buffer_append_text(sql, ", ");
        db_sql_primary_key(sql, step->wanted);
    } else if (!changes_key && table->has_primary_key) {
        append_stored_key(sql, table);
    }
    buffer_append_char(sql, ')');
}

// Without what two spellings of one definition may differ in.
static Str essence(Arena *arena, Str sql) {
    char *kept = arena_bytes(arena, sql.len);
    size_t length = 0;
    for (size_t i = 0; i < sql.len; i++)
        if (!isspace((unsigned char)sql.data[i]) && sql.data[i] != '"')
            kept[length++] = (char)tolower((unsigned char)sql.data[i]);
    return (Str){kept, length};
}

static bool check_rebuildable(Arena *arena, const DbTable *table, Str stored_sql, Error *err) {
    CLEANUP(buffer_free) Buffer plain = {0};
    buffer_printf(&plain, "CREATE TABLE %s ", table->quoted.data);
    append_columns(&plain, table, NULL);
    return str_equal(essence(arena, buffer_str(&plain)), essence(arena, stored_sql)) ||
           FAIL(err, "SQLite can do that only by building the table anew, which would lose what "
                     "its definition has beyond plain columns and a key");
}

static void append_copy(SqliteSession *session, Buffer *sql, const DbAlteration *step) {
    const DbTable *table = step->table;
    buffer_append_text(sql, "; INSERT INTO " NEW_TABLE " SELECT ");
    for (size_t i = 0; i < table->columns.count; i++) {
        const DbColumn *column = table->columns.items[i];
        buffer_append_text(sql, i ? ", " : "");
        if (column == step->column && step->changes_type)
            sqlite_append_conversion(session, sql, step);
        else
            buffer_append_str(sql, column->quoted);
    }
    buffer_printf(sql, " FROM %s", table->quoted.data);
}

// Under legacy_alter_table, the renaming does not trip over a view of the table that is gone.
static bool append_rebuild(DbSession *self, Buffer *sql, const DbAlteration *step, Error *err) {
    const char *name = step->table->quoted.data;
    CLEANUP(arena_free) Arena *arena = arena_new();
    CLEANUP(buffer_free) Buffer query = {0};
    buffer_append_text(&query, "SELECT sql FROM sqlite_schema WHERE sql NOTNULL AND tbl_name = ");
    buffer_append_quoted(&query, step->wanted->name, '\'');
    buffer_append_text(&query, " COLLATE NOCASE ORDER BY type <> 'table'");
    const Batch *definitions;
    TRY(db_query_text(&db_sqlite_driver, self, arena, buffer_c_string(&query), 1, &definitions,
                      err));
    TRY(check_rebuildable(arena, step->table,
                          definitions->rows ? db_text_at(definitions, 0, 0) : STR(""), err));
    buffer_append_text(sql, "CREATE TABLE " NEW_TABLE " ");
    append_columns(sql, step->table, step);
    append_copy((SqliteSession *)self, sql, step);
    buffer_printf(sql,
                  "; DROP TABLE %s; PRAGMA legacy_alter_table = ON; ALTER TABLE " NEW_TABLE
                  " RENAME TO %s; PRAGMA legacy_alter_table = OFF",
                  name, name);
    for (size_t row = 1; row < definitions->rows; row++) // Its indexes and triggers.
        buffer_printf(sql, ";\n%.*s\n", STR_ARG(db_text_at(definitions, row, 0)));
    return true;
}

// A NULL in a lone INTEGER key would quietly become a new number.
static bool check_new_key(DbSession *self, const DbAlteration *step, Error *err) {
    const DbDeclaration *wanted = step->wanted;
    CLEANUP(arena_free) Arena *arena = arena_new();
    for (size_t i = 0; i < wanted->key.count; i++) {
        CLEANUP(buffer_free) Buffer query = {0};
        buffer_printf(&query, "SELECT 1 FROM %s t WHERE t.", step->table->quoted.data);
        db_sql_column_name(&query, wanted, wanted->key.items[i]);
        buffer_append_text(&query, " ISNULL LIMIT 1");
        const Batch *found;
        TRY(db_query_text(&db_sqlite_driver, self, arena, buffer_c_string(&query), 1, &found, err));
        if (found->rows)
            return FAIL(err, "column \"%.*s\" holds a NULL",
                        STR_ARG(wanted->schema.items[wanted->key.items[i]].name));
    }
    return true;
}

bool sqlite_alter_table(DbSession *self, const DbAlteration *step, Error *err) {
    SchemaChangeKind kind = step->change->kind;
    CLEANUP(buffer_free) Buffer sql = {0};
    if (kind == SCHEMA_CHANGE_KEY)
        TRY(check_new_key(self, step, err));
    buffer_append_text(&sql, "BEGIN IMMEDIATE; ");
    if (kind == SCHEMA_ALTER_COLUMN || kind == SCHEMA_CHANGE_KEY)
        TRY(append_rebuild(self, &sql, step, err));
    else if (kind == SCHEMA_TRUNCATE_TABLE)
        buffer_printf(&sql, "DELETE FROM %s", step->table->quoted.data);
    else
        db_sql_alter_table(&sql, step);
    buffer_append_text(&sql, "; COMMIT");
    if (db_sqlite_driver.execute(self, buffer_c_string(&sql), err))
        return true;
    sqlite3_exec(((SqliteSession *)self)->db, "PRAGMA legacy_alter_table = OFF; ROLLBACK", NULL,
                 NULL, NULL);
    return false;
}
