#include "sql/build.h"

static AstQuery *new_query(Parser *p, AstQuery fields) {
    fields.span = build_span_from(p, fields.span);
    return arena_copy(p->arena, &fields, sizeof fields);
}

static AstFrom *new_from(Parser *p, AstFrom fields) {
    fields.span = build_span_from(p, fields.span);
    return arena_copy(p->arena, &fields, sizeof fields);
}

static void count_expr(Parser *p, TreeSize *size, const AstExpr *expr) {
    if (expr)
        build_grow(p, size, expr->size, expr->span);
}

AstQuery *build_select(Parser *p, AstQuery clauses, Grouping grouping) {
    AstQuery *query = new_query(p, clauses);
    query->kind = AST_SELECT;
    query->grouped = grouping.given;
    query->group_by = grouping.keys;
    for (size_t i = 0; i < query->items.count; i++)
        count_expr(p, &query->size, query->items.items[i].expr);
    for (size_t i = 0; i < query->group_by.count; i++)
        count_expr(p, &query->size, query->group_by.items[i]);
    count_expr(p, &query->size, query->where);
    count_expr(p, &query->size, query->having);
    if (query->from)
        build_grow(p, &query->size, query->from->size, query->from->span);
    build_has_room(p, query->items.count - 1, query->span, "columns");
    return query;
}

AstQuery *build_whole_table(Parser *p, Span keyword, AstNames name) {
    AstQuery clauses = {.span = keyword, .from = build_named_table(p, name, (AstHints){0}, NULL)};
    ARRAY_PUSH(p->arena, &clauses.items, (AstSelectItem){build_star(p, (AstNames){0}, keyword)});
    return build_select(p, clauses, (Grouping){0});
}

// (a, b) and ROW(a, b) are a row of two values, but (ROW(a, b)) is a row of one.
AstQuery *build_values(Parser *p, Span keyword, AstExprs rows) {
    AstQuery *query = new_query(p, (AstQuery){.kind = AST_VALUES, .span = keyword});
    for (size_t i = 0; i < rows.count; i++) {
        AstExpr *row = rows.items[i];
        bool is_row = row->kind == AST_CALL && str_is(row->text, "ROW") && !row->parenthesized &&
                      row->args.count > 0;
        ARRAY_PUSH(p->arena, &query->rows, is_row ? row->args : ARGS(row));
        count_expr(p, &query->size, row);
    }
    return query;
}

static void add_branch(Parser *p, AstQuery *all, AstQuery *branch) {
    bool is_union = branch->kind == AST_UNION_ALL;
    for (size_t i = 0; i < (is_union ? branch->branches.count : 1); i++)
        ARRAY_PUSH(p->arena, &all->branches, is_union ? branch->branches.items[i] : branch);
    build_grow(p, &all->size, branch->size, branch->span);
}

AstQuery *build_union_all(Parser *p, AstQuery *left, AstQuery *right) {
    AstQuery *all = left;
    if (left->kind != AST_UNION_ALL) {
        all = new_query(p, (AstQuery){.kind = AST_UNION_ALL, .span = left->span});
        add_branch(p, all, left);
    }
    add_branch(p, all, right);
    all->span.end = right->span.end;
    return all;
}

AstQuery *build_with(Parser *p, Span keyword, AstCommonTables tables, AstQuery *body) {
    AstQuery *query = new_query(
        p, (AstQuery){.kind = AST_WITH, .span = keyword, .common_tables = tables, .body = body});
    for (size_t i = 0; i < tables.count && !p->failed; i++)
        build_grow(p, &query->size, tables.items[i].query->size, tables.items[i].name.span);
    build_grow(p, &query->size, body->size, body->span);
    return query;
}

AstFrom *build_named_table(Parser *p, AstNames name, AstHints hints, AstExpr *as_of) {
    AstFrom *table = new_from(p, (AstFrom){.kind = AST_FROM_TABLE,
                                           .span = name.items[0].span,
                                           .table = name,
                                           .hints = hints,
                                           .as_of = as_of});
    count_expr(p, &table->size, as_of);
    return table;
}

AstFrom *build_derived_table(Parser *p, AstQuery *query) {
    AstFrom *table =
        new_from(p, (AstFrom){.kind = AST_FROM_QUERY, .span = query->span, .query = query});
    build_grow(p, &table->size, query->size, query->span);
    return table;
}

AstFrom *build_table_function(Parser *p, AstNames name) {
    Str function = build_upper(p, ast_names_text(p->arena, &name));
    bool is_window = str_is(function, "TUMBLE") || str_is(function, "HOP") ||
                     str_is(function, "CUMULATE") || str_is(function, "SESSION");
    Str feature =
        str_format(p->arena, "the %stable function %s", is_window ? "window " : "", function.data);
    refuse(p, ast_names_span(&name), feature.data);
    return ARENA_NEW(p->arena, AstFrom);
}

void build_table_alias(Parser *p, AstFrom *table, AstName alias, AstNames columns) {
    table->alias = alias;
    table->column_aliases = columns;
    table->span = build_span_from(p, table->span);
}

AstFrom *build_join(Parser *p, JoinKind kind, AstFrom *left, AstFrom *right, AstExpr *condition,
                    const AstNames *using_columns) {
    AstFrom *join = new_from(p, (AstFrom){.kind = AST_FROM_JOIN,
                                          .span = left->span,
                                          .join = kind,
                                          .left = left,
                                          .right = right,
                                          .condition = condition});
    if (using_columns)
        join->using_columns = *using_columns;
    build_grow(p, &join->size, left->size, right->span);
    build_grow(p, &join->size, right->size, right->span);
    count_expr(p, &join->size, condition);
    return join;
}

AstHint build_hint(Parser *p, Token name) {
    return (AstHint){.name = {build_upper(p, build_name(p, name).text), name.span}};
}
