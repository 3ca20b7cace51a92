#include "base/suggest.h"
#include "sql/build.h"

void build_insert(Parser *p, AstInsert insert) {
    p->statement->kind = STATEMENT_INSERT;
    ARRAY_PUSH(p->arena, &p->statement->inserts, insert);
}

// A statement set may hold several, so the next one needs a clean slate.
void build_create_as(Parser *p, ObjectKind object, AstNames name) {
    Statement *whole = p->statement;
    build_object(p, STATEMENT_CREATE, object, name);
    const Statement *create = arena_copy(p->arena, whole, sizeof *whole);
    *whole = (Statement){STATEMENT_INSERT, .inserts = create->inserts, .creates = create->creates,
                         .called = create->called};
    ARRAY_PUSH(p->arena, &whole->creates, create);
}

// A bare AS TABLE t is also a query, and the grammar reads it as one.
void build_create_query(Parser *p, AstQuery *query) {
    bool is_table = !p->failed && query->kind == AST_SELECT && query->from &&
                    query->items.items[0].expr->span.start == query->span.start;
    if (is_table)
        p->statement->copy.source = query->from->table;
    else
        p->statement->query = query;
}

void build_added_column(Parser *p, AddedColumn column, AstName name, AstExpr *expression,
                        Str comment) {
    column.name = name;
    column.expr = expression;
    column.expr_text = build_source(p, expression->span);
    column.comment = comment;
    build_has_room(p, p->statement->copy.added.count, name.span, "columns");
    ARRAY_PUSH(p->arena, &p->statement->copy.added, column);
}

// Every plan shows its changelog modes.
void build_explain_detail(Parser *p, Token detail) {
    if (!str_is_nocase(detail.text, "CHANGELOG_MODE"))
        refuse_word(p, detail);
}

void build_object(Parser *p, StatementKind kind, ObjectKind object, AstNames name) {
    p->statement->kind = kind;
    p->statement->object = object;
    p->statement->name = name;
}

// Bare names only put the columns of a query in order.
void build_table(Parser *p, AstNames name) {
    build_object(p, STATEMENT_CREATE, OBJECT_TABLE, name);
    const AstNames *bare = &p->statement->column_aliases;
    if (bare->count > 0)
        parse_fail(p, bare->items[0].span, "expected a type for column \"%.*s\"",
                   STR_ARG(bare->items[0].text));
}

void build_view(Parser *p, AstNames name, AstNames columns, AstQuery *query) {
    build_object(p, STATEMENT_CREATE, OBJECT_VIEW, name);
    p->statement->column_aliases = columns;
    p->statement->query = query;
    p->statement->text = build_source(p, query->span);
}

void build_set(Parser *p, StatementKind kind, Setting setting) {
    p->statement->kind = kind;
    build_option(p, &p->statement->options, setting);
}

void build_no_effect(Parser *p, const char *notice) {
    p->statement->kind = STATEMENT_NO_EFFECT;
    p->statement->text = str_from(notice);
}

TableColumn *build_column(Parser *p, AstName name, Type type) {
    TableColumns *columns = &p->statement->table.columns;
    build_has_room(p, columns->count, name.span, "columns");
    ARRAY_PUSH(p->arena, columns, (TableColumn){.name = name, .type = type});
    return &columns->items[columns->count - 1];
}

void build_computed_column(Parser *p, AstName name, AstExpr *expression, Str comment) {
    TableColumn *column = build_column(p, name, (Type){0});
    column->kind = COLUMN_COMPUTED;
    column->expression = expression;
    column->expression_text = build_source(p, expression->span);
    column->comment = comment;
}

void build_metadata(TableColumn *column, Str key, bool is_virtual) {
    column->kind = COLUMN_METADATA;
    column->metadata_key = key.data ? key : column->name.text;
    column->is_virtual = is_virtual;
}

void build_watermark(Parser *p, AstNames column, AstExpr *expression) {
    AstTable *table = &p->statement->table;
    if (table->watermark)
        parse_fail(p, column.items[0].span, "a table can have only one WATERMARK");
    if (column.count > 1) {
        Error *err = parse_fail(p, ast_names_span(&column), "a WATERMARK cannot be for a field");
        error_hint(err, "Declare a computed column for the field, and the WATERMARK for that.");
    }
    table->watermark_column = column.items[0];
    table->watermark = expression;
    table->watermark_text = build_source(p, expression->span);
}

void build_primary_key(Parser *p, Span keyword, AstNames columns) {
    if (p->statement->table.primary_key.count > 0) {
        Error *err = parse_fail(p, keyword, "a table can have only one PRIMARY KEY");
        error_hint(err, "For a key of several columns, write PRIMARY KEY (a, b) NOT ENFORCED.");
    }
    p->statement->table.primary_key = columns;
}

void build_column_key(Parser *p, Span keyword, const TableColumn *column) {
    AstNames columns = {0};
    ARRAY_PUSH(p->arena, &columns, column->name);
    build_primary_key(p, keyword, columns);
}

void build_like_option(Parser *p, LikeStrategy strategy, Token part) {
    Suggestion suggestion = {.given = part.text};
    LikePart found = 0;
    for (; found < LIKE_PART_COUNT && !str_is_nocase(part.text, like_part_name(found)); found++)
        suggestion_offer(&suggestion, str_from(like_part_name(found)));
    if (found == LIKE_PART_COUNT) {
        suggestion_hint(&suggestion,
                        parse_fail(p, part.span, "LIKE cannot copy \"%.*s\"", STR_ARG(part.text)));
        return;
    }
    LikeStrategy *chosen = &p->statement->table.like_strategies[found];
    if (*chosen != LIKE_UNSAID)
        parse_fail(p, part.span, "LIKE names %s twice", like_part_name(found));
    if (strategy == LIKE_OVERWRITING && found < LIKE_GENERATED)
        parse_fail(p, part.span, "%s can be included or excluded, but not overwritten",
                   like_part_name(found));
    *chosen = strategy;
}
