#include "catalog/definition.h"
#include "sql/secrets.h"

static void append_name(Buffer *out, Str name) {
    buffer_append_quoted(out, name, '`');
}

static bool holds(Str text, char byte) {
    return text.len > 0 && memchr(text.data, byte, text.len);
}

static void append_escaped(Buffer *out, const char *lead, Str text) {
    buffer_printf(out, "%sU&'", lead);
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = text.data[i];
        if (byte < ' ' || byte == '\\' || byte == '\'')
            buffer_printf(out, "\\%04X", byte);
        else
            buffer_append_char(out, text.data[i]);
    }
    buffer_append_char(out, '\'');
}

// A script that held a NUL could not be read again.
static void append_string(Buffer *out, const char *lead, Str text) {
    if (holds(text, '\0')) {
        append_escaped(out, lead, text);
        return;
    }
    buffer_append_text(out, lead);
    buffer_append_quoted(out, text, '\'');
}

static void append_names(Buffer *out, const char *lead, const AstNames *names) {
    for (size_t i = 0; i < names->count; i++) {
        buffer_append_text(out, i ? ", " : lead);
        append_name(out, names->items[i].text);
    }
    if (names->count > 0)
        buffer_append_char(out, ')');
}

static void append_column(Buffer *out, const TableColumn *column) {
    append_name(out, column->name.text);
    buffer_append_char(out, ' ');
    if (column->kind == COLUMN_COMPUTED)
        buffer_printf(out, "AS %.*s", STR_ARG(column->expression_text));
    else
        type_format(out, column->type);
    if (column->kind == COLUMN_METADATA) {
        buffer_append_text(out, " METADATA");
        if (!str_equal(column->metadata_key, column->name.text))
            append_string(out, " FROM ", column->metadata_key);
        if (column->is_virtual)
            buffer_append_text(out, " VIRTUAL");
    }
    if (column->comment.data)
        append_string(out, " COMMENT ", column->comment);
}

static void append_elements(Buffer *out, const CatalogTable *table) {
    for (size_t i = 0; i < table->columns.count; i++) {
        buffer_append_text(out, i ? ",\n  " : " (\n  ");
        append_column(out, &table->columns.items[i]);
    }
    if (table->watermark) {
        buffer_append_text(out, ",\n  WATERMARK FOR ");
        append_name(out, table->watermark_column.text);
        buffer_printf(out, " AS %.*s", STR_ARG(table->watermark_text));
    }
    append_names(out, ",\n  PRIMARY KEY (", &table->primary_key);
    buffer_append_text(out, table->primary_key.count > 0 ? " NOT ENFORCED\n)" : "\n)");
}

static void append_options(Buffer *out, Arena *arena, const Settings *options, Secrecy secrecy) {
    for (size_t i = 0; i < options->count; i++) {
        const Setting *option = &options->items[i];
        append_string(out, i ? ",\n  " : "\nWITH (\n  ", option->key);
        Str value = secrecy == SECRETS_KEPT ? option->value : setting_shown_value(arena, option);
        if (holds(value, '\r')) // Reading a script turns CR LF into LF.
            append_escaped(out, " = ", value);
        else
            append_string(out, " = ", value);
    }
    if (options->count > 0)
        buffer_append_text(out, "\n)");
}

void table_format_columns(Buffer *out, const CatalogTable *table) {
    if (table->query)
        append_names(out, " (", &table->column_aliases);
    else
        append_elements(out, table);
    if (table->comment.data)
        append_string(out, "\nCOMMENT ", table->comment);
    append_names(out, "\nPARTITIONED BY (", &table->partition_keys);
}

static void append_table(Buffer *out, Arena *arena, const CatalogTable *table, Secrecy secrecy) {
    table_format_columns(out, table);
    append_options(out, arena, &table->options, secrecy);
    if (!table->query)
        return;
    buffer_append_text(out, "\nAS ");
    buffer_append_str(out, secrecy == SECRETS_KEPT ? table->query_text
                                                   : secrets_mask(arena, table->query_text));
}

void entry_format_create(Buffer *out, const Entry *entry, Secrecy secrecy) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    buffer_printf(out, "CREATE %s%s ", entry->temporary ? "TEMPORARY " : "",
                  object_kind_keyword(entry->object));
    Str above[] = {entry->home.catalog, entry->home.database};
    for (size_t i = 0; i < COUNT_OF(above) && i < (size_t)entry->object; i++) {
        append_name(out, above[i]);
        buffer_append_char(out, '.');
    }
    append_name(out, entry->name);
    if (entry->table)
        append_table(out, arena, entry->table, secrecy);
    else if (entry->object == OBJECT_FUNCTION)
        append_string(out, " AS ", entry->text);
    else
        append_options(out, arena, &entry->options, secrecy);
    buffer_append_char(out, '\n');
}
