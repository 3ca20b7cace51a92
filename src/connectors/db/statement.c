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

void db_sql_and(Buffer *sql, Str condition) {
    if (condition.len)
        buffer_printf(sql, " AND (%.*s)", STR_ARG(condition));
}

void db_sql_column_name(Buffer *sql, const DbDeclaration *declared, size_t column) {
    buffer_append_quoted(sql, declared->schema.items[column].name,
                         declared->server->driver->name_quote);
}

void db_sql_column_definition(Buffer *sql, const DbDeclaration *declared, size_t column) {
    db_sql_column_name(sql, declared, column);
    buffer_append_char(sql, ' ');
    declared->server->driver->append_type(sql, declared->schema.items[column].type,
                                          column_list_find(&declared->key, column, NULL));
}

void db_sql_primary_key(Buffer *sql, const DbDeclaration *declared) {
    for (size_t i = 0; i < declared->key.count; i++) {
        buffer_append_text(sql, i ? ", " : "PRIMARY KEY (");
        db_sql_column_name(sql, declared, declared->key.items[i]);
    }
    buffer_append_char(sql, ')');
}

void db_sql_create_table(Buffer *sql, const DbDeclaration *declared, DbColumnSuffix suffix) {
    buffer_append_text(sql, "CREATE TABLE IF NOT EXISTS ");
    db_sql_table_name(sql, declared->server->driver->name_quote, declared->namespace,
                      declared->name);
    for (size_t i = 0; i < declared->schema.count; i++) {
        buffer_append_text(sql, i ? ", " : " (");
        db_sql_column_definition(sql, declared, i);
        if (declared->schema.items[i].type.not_null)
            buffer_append_text(sql, " NOT NULL");
        if (suffix)
            suffix(sql, declared, i);
    }
    if (declared->key.count) {
        buffer_append_text(sql, ", ");
        db_sql_primary_key(sql, declared);
    }
    buffer_append_char(sql, ')');
}

void db_sql_alter_table(Buffer *sql, const DbAlteration *step) {
    SchemaChangeKind kind = step->change->kind;
    const char *verb = kind == SCHEMA_TRUNCATE_TABLE ? "TRUNCATE" : "ALTER";
    buffer_printf(sql, "%s TABLE %s", kind == SCHEMA_DROP_TABLE ? "DROP" : verb,
                  step->table->quoted.data);
    if (kind == SCHEMA_ADD_COLUMN) {
        buffer_append_text(sql, " ADD COLUMN ");
        db_sql_column_definition(sql, step->wanted, step->change->column);
    } else if (kind == SCHEMA_RENAME_COLUMN) {
        buffer_printf(sql, " RENAME COLUMN %s TO ", step->column->quoted.data);
        db_sql_column_name(sql, step->wanted, step->change->column);
    } else if (kind == SCHEMA_DROP_COLUMN) {
        buffer_printf(sql, " DROP COLUMN %s", step->column->quoted.data);
    }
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
