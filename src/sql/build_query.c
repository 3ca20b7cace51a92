#include "base/values/number.h"
#include "sql/build.h"

static AstQuery *new_query(Parser *p, AstQuery fields) {
    fields.span = build_span_from(p, fields.span);
    return arena_copy(p->arena, &fields, sizeof fields);
}

void build_grow_by_expr(Parser *p, TreeSize *size, const AstExpr *expr) {
    if (expr)
        build_grow(p, size, expr->size, expr->span);
}

void build_grow_by_items(Parser *p, TreeSize *size, AstSelectItems items) {
    for (size_t i = 0; i < items.count; i++)
        build_grow_by_expr(p, size, items.items[i].expr);
}

void build_grow_by_keys(Parser *p, TreeSize *size, AstExprs keys, AstSortKeys sort_keys) {
    for (size_t i = 0; i < keys.count; i++)
        build_grow_by_expr(p, size, keys.items[i]);
    for (size_t i = 0; i < sort_keys.count; i++)
        build_grow_by_expr(p, size, sort_keys.items[i].expr);
}

AstQuery *build_select(Parser *p, AstQuery clauses) {
    AstQuery *query = new_query(p, clauses);
    query->kind = AST_SELECT;
    build_grow_by_items(p, &query->size, query->items);
    build_grow_by_keys(p, &query->size, query->group_by, (AstSortKeys){0});
    build_grow_by_expr(p, &query->size, query->where);
    build_grow_by_expr(p, &query->size, query->having);
    build_grow_by_expr(p, &query->size, query->qualify);
    for (size_t i = 0; i < query->windows.count; i++)
        build_grow(p, &query->size, query->windows.items[i]->size, query->windows.items[i]->span);
    if (query->from)
        build_grow(p, &query->size, query->from->size, query->from->span);
    build_has_room(p, query->items.count - 1, query->span, "columns");
    return query;
}

AstQuery *build_whole_table(Parser *p, Span keyword, AstNames name) {
    AstQuery clauses = {.span = keyword, .from = build_named_table(p, name, (AstHints){0}, NULL)};
    ARRAY_PUSH(p->arena, &clauses.items, (AstSelectItem){build_star(p, (AstNames){0}, keyword)});
    return build_select(p, clauses);
}

// (a, b) and ROW(a, b) are a row of two values, but (ROW(a, b)) is a row of one.
AstQuery *build_values(Parser *p, Span keyword, AstExprs rows) {
    AstQuery *query = new_query(p, (AstQuery){.kind = AST_VALUES, .span = keyword});
    for (size_t i = 0; i < rows.count; i++) {
        AstExpr *row = rows.items[i];
        bool is_row = row->kind == AST_CALL && str_is(row->text, "ROW") && !row->parenthesized &&
                      row->args.count > 0;
        ARRAY_PUSH(p->arena, &query->rows, is_row ? row->args : ARGS(row));
        build_grow_by_expr(p, &query->size, row);
    }
    return query;
}

// Whether it may lend its branches to a UNION, or to a UNION ALL.
static bool is_part_of_union(const AstQuery *query, bool all) {
    return query->kind == AST_UNION && (query->all || !all);
}

static void add_branch(Parser *p, AstQuery *query, AstQuery *branch) {
    bool flattens = query->kind == AST_UNION && is_part_of_union(branch, query->all);
    for (size_t i = 0; i < (flattens ? branch->branches.count : 1); i++)
        ARRAY_PUSH(p->arena, &query->branches, flattens ? branch->branches.items[i] : branch);
    build_grow(p, &query->size, branch->size, branch->span);
}

AstQuery *build_set_operation(Parser *p, AstQueryKind kind, bool all, AstQuery *left,
                              AstQuery *right) {
    AstQuery *query = left;
    if (kind != AST_UNION || !is_part_of_union(left, all)) {
        query = new_query(p, (AstQuery){.kind = kind, .span = left->span, .all = all});
        add_branch(p, query, left);
    }
    query->all = all;
    add_branch(p, query, right);
    query->span.end = right->span.end;
    return query;
}

AstQuery *build_sorted(Parser *p, AstQuery *body, AstSortKeys order_by, AstLimit limit) {
    AstQuery *query = new_query(p, (AstQuery){.kind = AST_SORTED,
                                              .span = body->span,
                                              .order_by = order_by,
                                              .limit = limit,
                                              .body = body});
    build_grow(p, &query->size, body->size, body->span);
    build_grow_by_keys(p, &query->size, (AstExprs){0}, order_by);
    return query;
}

AstQuery *build_with(Parser *p, Span keyword, AstCommonTables tables, AstQuery *body) {
    AstQuery *query = new_query(
        p, (AstQuery){.kind = AST_WITH, .span = keyword, .common_tables = tables, .body = body});
    for (size_t i = 0; i < tables.count && !p->failed; i++)
        build_grow(p, &query->size, tables.items[i].query->size, tables.items[i].name.span);
    build_grow(p, &query->size, body->size, body->span);
    return query;
}

int64_t build_count(Parser *p, Token number) {
    int64_t count = 0;
    if (!integer_parse(number.text, &count) || count > INT32_MAX)
        parse_fail(p, number.span, "a number of rows must be a whole number up to %d", INT32_MAX);
    return count;
}

AstWindow *build_window(Parser *p, AstWindow clauses) {
    clauses.span = build_span_from(p, clauses.span);
    build_grow_by_keys(p, &clauses.size, clauses.partition_by, clauses.order_by);
    build_grow_by_expr(p, &clauses.size, clauses.frame.start.distance);
    build_grow_by_expr(p, &clauses.size, clauses.frame.end.distance);
    return arena_copy(p->arena, &clauses, sizeof clauses);
}

AstExpr *build_over(Parser *p, AstExpr *call, AstWindow *window) {
    AstExpr *node = build_leaf(p, AST_OVER, build_span_from(p, call->span), call->text);
    node->call = call;
    node->window = window;
    build_grow_by_expr(p, &node->size, call);
    build_grow(p, &node->size, window->size, window->span);
    return node;
}
