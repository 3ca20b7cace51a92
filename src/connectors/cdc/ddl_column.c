// What the words of a column's definition say about its values, and what changes make of a table.
#include "base/values/number.h"
#include "connectors/cdc/ddl_parser.h"
#include "mysql_ddl.h"

static Str text_at(const DdlWords *words, size_t position) {
    return position < words->count ? words->items[position].text : (Str){0};
}

// Reads CHARACTER SET x, CHARSET x or COLLATE x, and moves to its last word.
static bool take_charset(const DdlWords *words, size_t *position, Str *charset) {
    size_t at = *position;
    bool collates = ddl_word_is(words, at, "COLLATE");
    if (ddl_word_is(words, at + 1, "SET") &&
        (ddl_word_is(words, at, "CHARACTER") || ddl_word_is(words, at, "CHAR")))
        at++;
    else if (!collates && !ddl_word_is(words, at, "CHARSET"))
        return false;
    *position = at + (ddl_word_is(words, at + 1, "=") ? 2 : 1);
    Str name = text_at(words, *position);
    if (!collates)
        *charset = name;
    else if (!charset->len && !str_is_nocase(name, "DEFAULT") &&
             !str_is_nocase(charset_of_collation(name), "uca1400")) // It names no character set.
        *charset = charset_of_collation(name);
    return true;
}

void ddl_read_options(DdlParser *parser, const DdlWords *options) {
    DdlStatement *statement = parser->statement;
    for (size_t i = 0; i < options->count && !ddl_word_is(options, i, "PARTITION"); i++) {
        take_charset(options, &i, &statement->charset);
        statement->unclear |=
            ddl_word_is(options, i, "SELECT") || ddl_word_is(options, i, "VERSIONING");
    }
    statement->unclear |= str_is_nocase(statement->charset, "DEFAULT");
}

void ddl_read_other_alteration(DdlParser *parser, DdlWord first, const DdlWords *rest) {
    DdlWords words = {0};
    ARRAY_PUSH(parser->arena, &words, first);
    for (size_t i = 0; i < rest->count; i++)
        ARRAY_PUSH(parser->arena, &words, rest->items[i]);
    parser->statement->moves_rows |= ddl_word_is(&words, 0, "TRUNCATE") ||
                                     ddl_word_is(&words, 0, "EXCHANGE") ||
                                     ddl_word_is(&words, 1, "TABLESPACE");
    if (!ddl_word_is(&words, 0, "ALTER") && !ddl_word_is(&words, 0, "ORDER"))
        ddl_read_options(parser, &words);
}

// PERIOD FOR, SYSTEM VERSIONING and VECTOR INDEX start with words that may also name a column.
static bool is_column(DdlParser *parser, const DdlWords *rest) {
    parser->statement->unclear |= ddl_word_is(rest, 0, "VERSIONING");
    return !ddl_word_is(rest, 0, "FOR") && !ddl_word_is(rest, 0, "INDEX") &&
           !ddl_word_is(rest, 0, "KEY");
}

void ddl_read_drop(DdlParser *parser, Str name, const DdlWords *rest) {
    if (is_column(parser, rest))
        ARRAY_PUSH(parser->arena, &parser->statement->changes,
                   (DdlChange){.action = DDL_DROP_COLUMN, .old_name = name});
}

static void read_labels(DdlParser *parser, const DdlWords *arguments, MysqlColumn *column) {
    for (size_t i = 0; i < arguments->count; i++) {
        Str label = arguments->items[i].text;
        while (str_ends_with(label, STR(" ")))
            label.len--;
        ARRAY_PUSH(parser->arena, &column->labels, label);
        parser->statement->unclear |= arguments->items[i].token != DDL_TOKEN_STRING;
    }
}

static void read_type(DdlParser *parser, const DdlWords *words, MysqlColumn *column) {
    enum { FLOAT_BITS = 24 };
    column->type = text_at(words, 0);
    column->kind = mysql_kind_of(column->type);
    column->is_unsigned = ddl_word_is(words, 0, "SERIAL");
    const DdlWords *arguments = words->count > 1 ? words->items[1].group : NULL;
    int64_t size = 0;
    if (arguments && (column->kind == MYSQL_KIND_ENUM || column->kind == MYSQL_KIND_SET))
        read_labels(parser, arguments, column);
    else if (arguments && arguments->count == 1 && integer_parse(text_at(arguments, 0), &size) &&
             size > 0)
        column->type = str_format(parser->arena, "%.*s(%d)", STR_ARG(column->type), (int)size);

    if (column->kind == MYSQL_KIND_FLOAT && size > FLOAT_BITS)
        column->kind = MYSQL_KIND_DOUBLE;
    if (ddl_word_is(words, 0, "REAL") && parser->sql_mode & SQL_MODE_REAL_AS_FLOAT)
        column->kind = MYSQL_KIND_FLOAT;
    if (ddl_word_is(words, 1, "VARBINARY")) // After LONG.
        column->kind = MYSQL_KIND_BINARY;
    if (ddl_word_is(words, 0, "NATIONAL") || ddl_word_is(words, 0, "NCHAR") ||
        ddl_word_is(words, 0, "NVARCHAR"))
        column->charset = STR("utf8mb3");
    if (column->kind == MYSQL_KIND_JSON && parser->mariadb) {
        column->kind = MYSQL_KIND_TEXT;
        column->charset = STR("utf8mb4");
    }
    parser->statement->unclear |=
        column->kind == MYSQL_KIND_UNKNOWN || parser->sql_mode & SQL_MODE_ORACLE;
}

static void read_attributes(const DdlWords *words, DdlChange *change) {
    MysqlColumn *column = &change->column;
    for (size_t i = 1; i < words->count && !ddl_word_is(words, i, "PARTITION"); i++) {
        if (take_charset(words, &i, &column->charset))
            continue;
        if (ddl_word_is(words, i, "UNSIGNED") || ddl_word_is(words, i, "ZEROFILL"))
            column->is_unsigned = true;
        else if (ddl_word_is(words, i, "ASCII"))
            column->charset = STR("latin1");
        else if (ddl_word_is(words, i, "UNICODE"))
            column->charset = STR("ucs2");
        else if (ddl_word_is(words, i, "BYTE"))
            column->charset = STR("binary");
        else if (ddl_word_is(words, i, "FIRST"))
            change->first = true;
        else if (ddl_word_is(words, i, "AFTER"))
            change->after = text_at(words, ++i);
        else if (ddl_word_is(words, i, "DEFAULT") || ddl_word_is(words, i, "REFERENCES") ||
                 ddl_word_is(words, i, "CONSTRAINT") || ddl_word_is(words, i, "."))
            i += !ddl_word_is(words, i + 1, "FIRST") || !ddl_word_is(words, i, "DEFAULT");
    }
}

void ddl_read_column(DdlParser *parser, DdlAction action, Str old_name, Str name,
                     const DdlWords *definition) {
    if (!is_column(parser, definition))
        return;
    DdlChange change = {action, old_name, {.name = name}};
    read_type(parser, definition, &change.column);
    read_attributes(definition, &change);
    ARRAY_PUSH(parser->arena, &parser->statement->changes, change);
}

static MysqlColumn with_charset(MysqlColumn column, Str charset) {
    if (column.kind != MYSQL_KIND_TEXT)
        return column;
    if (!column.charset.len)
        column.charset = charset;
    if (str_is_nocase(column.charset, "binary"))
        column.kind = MYSQL_KIND_BINARY;
    return column;
}

static const DdlChange *change_of(const DdlStatement *statement, const MysqlColumns *old,
                                  size_t column) {
    for (size_t i = 0; i < statement->changes.count; i++) {
        const DdlChange *change = &statement->changes.items[i];
        size_t position;
        if (mysql_columns_find(old, change->old_name, &position) && position == column)
            return change;
    }
    return NULL;
}

static void move_column(MysqlColumns *columns, size_t from, size_t to) {
    MysqlColumn moved = columns->items[from];
    for (size_t i = from; i != to; i += from < to ? 1 : (size_t)-1)
        columns->items[i] = columns->items[from < to ? i + 1 : i - 1];
    columns->items[to] = moved;
}

// A column that IF NOT EXISTS or IF EXISTS let the server pass over is passed over here too.
static bool place_column(Arena *arena, MysqlColumns *columns, const DdlChange *change) {
    size_t from, anchor;
    bool exists = mysql_columns_find(columns, change->column.name, &from);
    if (exists == (change->action == DDL_ADD))
        return true;
    if (!exists)
        ARRAY_PUSH(arena, columns, change->column);
    else if (str_equal_nocase(change->old_name, change->column.name))
        columns->items[from] = change->column; // MariaDB can modify one that it has just added.
    if (change->first)
        move_column(columns, from, 0);
    if (!change->after.len)
        return true;
    TRY(mysql_columns_find(columns, change->after, &anchor));
    move_column(columns, from, anchor < from ? anchor + 1 : anchor);
    return true;
}

// As the server does it: the old columns change at once, by their old names, and then the new and
// the moved ones take their places in turn, by the new names.
TableSchema *ddl_apply(const DdlStatement *statement, const TableSchema *before, TableName name) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    MysqlColumns columns = {0};
    for (size_t i = 0; i < before->columns.count; i++) {
        const DdlChange *change = change_of(statement, &before->columns, i);
        MysqlColumn column = before->columns.items[i];
        if (change && change->action == DDL_DROP_COLUMN)
            continue;
        if (change && change->action == DDL_REDEFINE)
            column = change->column;
        else if (change)
            column.name = change->column.name;
        ARRAY_PUSH(arena, &columns, column);
    }
    for (size_t i = 0; i < statement->changes.count; i++) {
        const DdlChange *change = &statement->changes.items[i];
        if ((change->action == DDL_ADD || change->action == DDL_REDEFINE) &&
            !place_column(arena, &columns, change))
            return NULL;
    }
    Str charset = statement->charset.len ? statement->charset : before->charset;
    for (size_t i = 0; i < columns.count; i++) {
        if (statement->converts && statement->charset.len)
            columns.items[i].charset = (Str){0};
        columns.items[i] = with_charset(columns.items[i], charset);
    }
    return statement->unclear ? NULL : table_schema_new(name, charset, &columns);
}
