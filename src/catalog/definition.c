#include "catalog/definition.h"

#include "base/log.h"
#include "base/suggest.h"

static TableColumn *find_column(const CatalogTable *table, Str name) {
    for (size_t i = 0; i < table->columns.count; i++)
        if (str_equal(table->columns.items[i].name.text, name))
            return &table->columns.items[i];
    return NULL;
}

static LikeStrategy strategy_for(const AstTable *declared, LikePart part) {
    if (declared->like_strategies[part] != LIKE_UNSAID)
        return declared->like_strategies[part];
    if (declared->like_strategies[LIKE_ALL] != LIKE_UNSAID)
        return declared->like_strategies[LIKE_ALL];
    return part == LIKE_OPTIONS ? LIKE_OVERWRITING : LIKE_INCLUDING;
}

static LikePart part_of(const TableColumn *column) {
    return column->kind == COLUMN_COMPUTED ? LIKE_GENERATED : LIKE_METADATA;
}

static void copy_like(Arena *arena, const AstTable *declared, const CatalogTable *like,
                      CatalogTable *table) {
    for (size_t i = 0; i < like->columns.count; i++) {
        const TableColumn *column = &like->columns.items[i];
        if (column->kind == COLUMN_PHYSICAL ||
            strategy_for(declared, part_of(column)) != LIKE_EXCLUDING)
            ARRAY_PUSH(arena, &table->columns, *column);
    }
    if (strategy_for(declared, LIKE_CONSTRAINTS) != LIKE_EXCLUDING)
        table->primary_key = like->primary_key;
    if (strategy_for(declared, LIKE_PARTITIONS) != LIKE_EXCLUDING)
        table->partition_keys = like->partition_keys;
    if (strategy_for(declared, LIKE_WATERMARKS) != LIKE_EXCLUDING) {
        table->watermark_column = like->watermark_column;
        table->watermark = like->watermark;
        table->watermark_text = like->watermark_text;
    }
    if (strategy_for(declared, LIKE_OPTIONS) != LIKE_EXCLUDING)
        for (size_t i = 0; i < like->options.count; i++)
            ARRAY_PUSH(arena, &table->options, like->options.items[i]);
}

static bool fail_copied(Span span, const char *what, LikePart part, Error *err) {
    const char *name = like_part_name(part);
    error_set(err, span, "LIKE already gives the table %s", what);
    if (part < LIKE_GENERATED)
        return WITH_HINT(err, "Add (EXCLUDING %s).", name);
    return WITH_HINT(err, "Add (OVERWRITING %s) or (EXCLUDING %s).", name, name);
}

static bool add_column(Arena *arena, const AstTable *declared, size_t position, size_t copied,
                       CatalogTable *table, Error *err) {
    const TableColumn *column = &declared->columns.items[position];
    Str name = column->name.text;
    TableColumn *old = find_column(table, name);
    if (!old) {
        ARRAY_PUSH(arena, &table->columns, *column);
        return true;
    }
    if (old >= table->columns.items + copied)
        return FAIL_AT(err, column->name.span, "column \"%s\" is declared twice", name.data);
    if (column->kind == COLUMN_PHYSICAL || column->kind != old->kind)
        return FAIL_AT(err, column->name.span, "LIKE already gives the table a column \"%s\"",
                       name.data);
    if (strategy_for(declared, part_of(column)) != LIKE_OVERWRITING)
        return fail_copied(column->name.span, str_format(arena, "a column \"%s\"", name.data).data,
                           part_of(column), err);
    *old = *column;
    return true;
}

static bool add_keys(const AstTable *declared, CatalogTable *table, Error *err) {
    if (declared->primary_key.count > 0) {
        if (table->primary_key.count > 0)
            return fail_copied(ast_names_span(&declared->primary_key), "a PRIMARY KEY",
                               LIKE_CONSTRAINTS, err);
        table->primary_key = declared->primary_key;
    }
    if (declared->partition_keys.count > 0) {
        if (table->partition_keys.count > 0)
            return fail_copied(ast_names_span(&declared->partition_keys), "partitions",
                               LIKE_PARTITIONS, err);
        table->partition_keys = declared->partition_keys;
    }
    return true;
}

static bool add_watermark(const AstTable *declared, CatalogTable *table, Error *err) {
    if (!declared->watermark)
        return true;
    if (table->watermark && strategy_for(declared, LIKE_WATERMARKS) != LIKE_OVERWRITING)
        return fail_copied(declared->watermark_column.span, "a WATERMARK", LIKE_WATERMARKS, err);
    table->watermark_column = declared->watermark_column;
    table->watermark = declared->watermark;
    table->watermark_text = declared->watermark_text;
    return true;
}

static bool add_options(Arena *arena, const Statement *create, CatalogTable *table, Error *err) {
    bool may_overwrite = strategy_for(&create->table, LIKE_OPTIONS) == LIKE_OVERWRITING;
    for (size_t i = 0; i < create->options.count; i++) {
        const Setting *option = &create->options.items[i];
        if (!may_overwrite && settings_find(&table->options, option->key))
            return fail_copied(option->span,
                               str_format(arena, "an option \"%s\"", option->key.data).data,
                               LIKE_OPTIONS, err);
        settings_put(arena, &table->options, *option);
    }
    return true;
}

static bool find_named_column(const CatalogTable *table, AstName name, const char *clause,
                              TableColumn **out, Error *err) {
    *out = find_column(table, name.text);
    if (*out)
        return true;
    error_set(err, name.span, "%s names the unknown column \"%s\"", clause, name.text.data);
    Suggestion suggestion = {.given = name.text};
    for (size_t i = 0; i < table->columns.count; i++)
        suggestion_offer(&suggestion, table->columns.items[i].name.text);
    suggestion_hint(&suggestion, err);
    return false;
}

static bool check_key(const CatalogTable *table, const AstNames *key, const char *clause,
                      Error *err) {
    for (size_t i = 0; i < key->count; i++) {
        AstName name = key->items[i];
        TableColumn *column;
        TRY(find_named_column(table, name, clause, &column, err));
        if (column->kind != COLUMN_PHYSICAL)
            return FAIL_AT(err, name.span, "%s cannot hold the %s column \"%s\"", clause,
                           column->kind == COLUMN_COMPUTED ? "computed" : "metadata",
                           name.text.data);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (str_equal(key->items[earlier].text, name.text))
                return FAIL_AT(err, name.span, "%s names \"%s\" twice", clause, name.text.data);
    }
    return true;
}

static bool check_metadata_keys(const TableColumns *columns, Error *err) {
    for (size_t i = 0; i < columns->count; i++) {
        const TableColumn *column = &columns->items[i];
        for (size_t j = 0; column->kind == COLUMN_METADATA && j < i; j++) {
            const TableColumn *other = &columns->items[j];
            if (other->kind != COLUMN_METADATA ||
                !str_equal(other->metadata_key, column->metadata_key))
                continue;
            error_set(err, column->name.span, "columns \"%s\" and \"%s\" read the same metadata",
                      other->name.text.data, column->name.text.data);
            return WITH_HINT(err, "Make one a computed column of the other.");
        }
    }
    return true;
}

static bool check_watermark(const CatalogTable *table, Error *err) {
    if (!table->watermark)
        return true;
    TableColumn *column;
    TRY(find_named_column(table, table->watermark_column, "the WATERMARK", &column, err));
    if (type_is_timestamp(column->type) && column->type.precision > 3)
        log_notice(
            "the WATERMARK of table \"%s\" counts whole milliseconds, though \"%s\" is finer",
            table->name.text.data, column->name.text.data);
    return true;
}

bool table_define(Arena *arena, const Statement *create, const CatalogTable *like,
                  CatalogTable *table, Error *err) {
    const AstTable *declared = &create->table;
    if (like)
        copy_like(arena, declared, like, table);
    size_t copied = table->columns.count;
    for (size_t i = 0; i < declared->columns.count; i++)
        TRY(add_column(arena, declared, i, copied, table, err));
    if (table->columns.count == 0)
        return FAIL_AT(err, table->name.span, "table \"%s\" has no columns", table->name.text.data);
    TRY(add_keys(declared, table, err));
    TRY(add_watermark(declared, table, err));
    TRY(add_options(arena, create, table, err));

    TRY(check_key(table, &table->primary_key, "the PRIMARY KEY", err));
    TRY(check_key(table, &table->partition_keys, "PARTITIONED BY", err));
    TRY(check_metadata_keys(&table->columns, err));
    for (size_t i = 0; i < table->primary_key.count; i++)
        find_column(table, table->primary_key.items[i].text)->type.not_null = true;
    return check_watermark(table, err);
}
