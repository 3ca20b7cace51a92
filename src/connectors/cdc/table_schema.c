#include "connectors/cdc/table_schema.h"

#include "connectors/cdc/labels.h"

enum { ERROR_NO_DATABASE = 1049, ERROR_NO_TABLE = 1146 };

bool table_name_equal(TableName a, TableName b) {
    return str_equal(a.name, b.name) && str_equal(a.database, b.database);
}

TableName table_name_copy(Arena *arena, TableName name) {
    return (TableName){str_copy(arena, name.database), str_copy(arena, name.name)};
}

void table_name_encode(Buffer *out, TableName name) {
    buffer_append_sized(out, name.database);
    buffer_append_sized(out, name.name);
}

bool table_name_decode(ByteReader *reader, TableName *name, Error *err) {
    return byte_reader_sized(reader, &name->database, err) &&
           byte_reader_sized(reader, &name->name, err);
}

static bool matches_patterns(const CdcConfig *config, TableName name) {
    static const char *const built_in[] = {"mysql", "sys", "performance_schema"};
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        if (str_is(name.database, built_in[i]) && !str_is(config->database_pattern, built_in[i]))
            return false;
    CLEANUP(buffer_free) Buffer joined = {0};
    buffer_append_str(&joined, name.database);
    buffer_append_char(&joined, '\n');
    buffer_append_str(&joined, name.name);
    bool matches;
    Error gave_up;
    return regex_matches(config->tables, buffer_str(&joined), &matches, &gave_up) && matches;
}

bool table_is_shadow(const CdcConfig *config, TableName name) {
    static const char *const endings[] = {"_gho", "_ghc", "_del", "_new", "_old"};
    if (!config->follows_shadows || !str_starts_with(name.name, STR("_")) || name.name.len < 6)
        return false;
    TableName original = {name.database, str_slice(name.name, 1, name.name.len - 4)};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (str_ends_with(name.name, str_from(endings[i])))
            return matches_patterns(config, original);
    return false;
}

bool table_is_captured(const CdcConfig *config, TableName name) {
    return matches_patterns(config, name) && !table_is_shadow(config, name);
}

TableSchema *table_schema_new(TableName name, Str charset, const MysqlColumns *columns) {
    Arena *arena = arena_new();
    TableSchema *schema = ARENA_NEW(arena, TableSchema);
    *schema = (TableSchema){arena, table_name_copy(arena, name), str_copy(arena, charset)};
    for (size_t i = 0; i < columns->count; i++) {
        MysqlColumn column = columns->items[i];
        column.name = str_copy(arena, column.name);
        column.type = str_copy(arena, column.type);
        column.charset = str_copy(arena, column.charset);
        column.collation = str_copy(arena, column.collation);
        column.labels = (StrList){0};
        for (size_t j = 0; j < columns->items[i].labels.count; j++)
            ARRAY_PUSH(arena, &column.labels, str_copy(arena, columns->items[i].labels.items[j]));
        ARRAY_PUSH(arena, &schema->columns, column);
    }
    return schema;
}

void table_schema_free(TableSchema **schema) {
    Arena *arena = *schema ? (*schema)->arena : NULL;
    arena_free(&arena);
    *schema = NULL;
}

// Only what decoding the log needs.
void table_schema_encode(Buffer *out, const TableSchema *schema) {
    table_name_encode(out, schema->name);
    buffer_append_sized(out, schema->charset);
    buffer_append_varint(out, schema->columns.count);
    for (size_t i = 0; i < schema->columns.count; i++) {
        const MysqlColumn *column = &schema->columns.items[i];
        buffer_append_sized(out, column->name);
        buffer_append_sized(out, column->type);
        buffer_append_sized(out, column->charset);
        buffer_append_varint(out, column->kind);
        buffer_append_varint(out, column->is_unsigned);
        buffer_append_varint(out, column->labels.count);
        for (size_t j = 0; j < column->labels.count; j++)
            buffer_append_sized(out, column->labels.items[j]);
    }
}

static bool decode_column(ByteReader *reader, Arena *arena, MysqlColumn *column, Error *err) {
    uint64_t kind, is_unsigned, labels;
    TRY(byte_reader_sized(reader, &column->name, err));
    TRY(byte_reader_sized(reader, &column->type, err));
    TRY(byte_reader_sized(reader, &column->charset, err));
    TRY(byte_reader_varint(reader, &kind, err));
    TRY(byte_reader_varint(reader, &is_unsigned, err));
    TRY(byte_reader_varint(reader, &labels, err));
    column->kind = kind <= MYSQL_KIND_INET6 ? (MysqlKind)kind : MYSQL_KIND_UNKNOWN;
    column->is_unsigned = is_unsigned != 0;
    for (uint64_t i = 0; i < labels; i++) {
        Str label;
        TRY(byte_reader_sized(reader, &label, err));
        ARRAY_PUSH(arena, &column->labels, label);
    }
    return true;
}

bool table_schema_decode(ByteReader *reader, TableSchema **out, Error *err) {
    CLEANUP(arena_free) Arena *scratch = arena_new();
    TableName name;
    Str charset;
    uint64_t count;
    TRY(table_name_decode(reader, &name, err));
    TRY(byte_reader_sized(reader, &charset, err));
    TRY(byte_reader_varint(reader, &count, err));
    MysqlColumns columns = {0};
    for (uint64_t i = 0; i < count; i++) {
        MysqlColumn column = {0};
        TRY(decode_column(reader, scratch, &column, err));
        ARRAY_PUSH(scratch, &columns, column);
    }
    *out = table_schema_new(name, charset, &columns);
    return true;
}

Str charset_of_collation(Str collation) {
    Str charset, rest;
    str_cut(collation, STR("_"), &charset, &rest);
    return charset;
}

bool tables_list(CdcSession *session, Arena *arena, TableNames *out, Error *err) {
    *out = (TableNames){0};
    TRY(mysql_client_query(session->client,
                           STR("SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE "
                               "FROM information_schema.TABLES "
                               "WHERE TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED') "
                               "ORDER BY 1, 2"),
                           err));
    for (;;) {
        MysqlRow row;
        TRY(mysql_client_next_row(session->client, &row, err));
        if (!row.values)
            return true;
        TableName name = {row.values[0], row.values[1]};
        if (!matches_patterns(session->config, name) && !table_is_shadow(session->config, name))
            continue;
        if (!str_is(row.values[2], "BASE TABLE"))
            return FAIL(err, TABLE_FORMAT " is system-versioned, which is not supported",
                        TABLE_ARG(name));
        ARRAY_PUSH(arena, out, table_name_copy(arena, name));
    }
}

static bool describe_held(CdcSession *session, TableName name, TableSchema **out, LogMark *since,
                          Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    MysqlColumns columns;
    TRY(mysql_columns_read(session->client, arena, name.database, name.name, &columns, err));
    TRY(labels_recover(session->client, arena, name.database, name.name, &columns, err));
    CLEANUP(buffer_free) Buffer sql = {0};
    buffer_append_text(&sql,
                       "SELECT TABLE_COLLATION FROM information_schema.TABLES WHERE TABLE_SCHEMA=");
    mysql_quote_text(&sql, name.database);
    buffer_append_text(&sql, " AND TABLE_NAME=");
    mysql_quote_text(&sql, name.name);
    MysqlRow row;
    TRY(mysql_client_fetch_row(session->client, arena, buffer_str(&sql), 1, &row, err));
    if (since) {
        LogPosition end;
        TRY(cdc_session_log_end(session, arena, &end, err));
        *since = log_position_mark(&end);
    }
    TRY(mysql_client_execute(session->client, STR("COMMIT"), err));
    *out = table_schema_new(name, charset_of_collation(row.values[0]), &columns);
    return true;
}

// No DDL can finish on a table that an open transaction has read, even if it read no row.
bool table_describe(CdcSession *session, TableName name, TableSchema **out, LogMark *since,
                    Error *err) {
    *out = NULL;
    TRY(mysql_client_execute(session->client, STR("START TRANSACTION"), err));
    CLEANUP(buffer_free) Buffer sql = {0};
    buffer_append_text(&sql, "SELECT * FROM ");
    mysql_quote_table(&sql, name.database, name.name);
    buffer_append_text(&sql, " LIMIT 0");
    if (mysql_client_execute(session->client, buffer_str(&sql), err))
        return describe_held(session, name, out, since, err);
    unsigned code = mysql_client_error_code(session->client);
    return (code == ERROR_NO_TABLE || code == ERROR_NO_DATABASE) &&
           mysql_client_execute(session->client, STR("COMMIT"), err);
}
