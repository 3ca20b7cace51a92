#include "connectors/db/statement.h"

void db_sql_table_name(Buffer *sql, char quote, Str namespace, Str name) {
    if (namespace.len) {
        buffer_append_quoted(sql, namespace, quote);
        buffer_append_char(sql, '.');
    }
    buffer_append_quoted(sql, name, quote);
}

void db_sql_column_list(Buffer *sql, const DbBinding *binding, const ColumnList *columns) {
    for (size_t i = 0; i < columns->count; i++)
        buffer_printf(sql, "%s%s", i ? ", " : "(",
                      binding->columns.items[columns->items[i]]->quoted.data);
    buffer_append_char(sql, ')');
}

void db_sql_select(Buffer *sql, const DbBinding *binding) {
    buffer_append_text(sql, "SELECT ");
    for (size_t i = 0; i < binding->columns.count; i++)
        if (binding->columns.items[i])
            buffer_printf(sql, "%s, ", binding->columns.items[i]->selected.data);
}

void db_sql_create_table(Buffer *sql, const DbDeclaration *declared) {
    const DbDriver *driver = declared->server->driver;
    const Field *fields = declared->schema.items;
    buffer_append_text(sql, "CREATE TABLE IF NOT EXISTS ");
    db_sql_table_name(sql, driver->name_quote, declared->namespace, declared->name);
    for (size_t i = 0; i < declared->schema.count; i++) {
        buffer_append_text(sql, i ? ", " : " (");
        buffer_append_quoted(sql, fields[i].name, driver->name_quote);
        buffer_append_char(sql, ' ');
        driver->append_type(sql, fields[i].type, column_list_find(&declared->key, i, NULL));
        if (fields[i].type.not_null)
            buffer_append_text(sql, " NOT NULL");
    }
    for (size_t i = 0; i < declared->key.count; i++) {
        buffer_append_text(sql, i ? ", " : ", PRIMARY KEY (");
        buffer_append_quoted(sql, fields[declared->key.items[i]].name, driver->name_quote);
    }
    buffer_printf(sql, "%s)%s", declared->key.count ? ")" : "", driver->table_options);
}

void db_sql_insert_into(Buffer *sql, const DbWrite *write) {
    buffer_printf(sql, "INSERT INTO %s AS old ", write->target->table->quoted.data);
    db_sql_column_list(sql, write->target, &write->columns);
}

void db_sql_on_conflict(Buffer *sql, const DbWrite *write) {
    if (write->action != DB_UPSERT)
        return;
    buffer_append_text(sql, " ON CONFLICT ");
    db_sql_column_list(sql, write->target, &write->key);
    if (write->updated.count == 0 && write->update_list.len == 0) {
        buffer_append_text(sql, " DO NOTHING");
        return;
    }
    buffer_append_text(sql, " DO UPDATE SET ");
    buffer_append_str(sql, write->update_list);
    for (size_t i = 0; write->update_list.len == 0 && i < write->updated.count; i++) {
        const char *name = write->updated.items[i]->quoted.data;
        buffer_printf(sql, "%s%s = excluded.%s", i ? ", " : "", name, name);
    }
    if (write->update_condition.len)
        buffer_printf(sql, " WHERE %.*s", STR_ARG(write->update_condition));
}
