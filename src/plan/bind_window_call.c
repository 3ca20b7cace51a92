// The calls with OVER in a SELECT. Each adds a column: a ranking here, any other in bind_over.c.
#include "plan/relations/rank.h"
#include "plan/select.h"

static void list_calls(Arena *arena, AstExpr *node, AstExprs *calls) {
    if (node->kind == AST_OVER) {
        ARRAY_PUSH(arena, calls, node);
        return;
    }
    for (size_t i = 0; i < node->args.count; i++)
        list_calls(arena, node->args.items[i], calls);
}

// A window may build on one of the first `visible` of the WINDOW clause.
static bool resolve_window(const AstWindows *named, size_t visible, const AstWindow *window,
                           AstWindow *out, Error *err) {
    *out = *window;
    if (window->base.text.len == 0)
        return true;
    size_t found = 0;
    while (found < visible && !str_equal(named->items[found]->name.text, window->base.text))
        found++;
    if (found == visible)
        return FAIL_AT(err, window->base.span, "unknown window \"%.*s\"",
                       STR_ARG(window->base.text));
    TRY(resolve_window(named, found, named->items[found], out, err));
    bool has_frame = window->frame.unit != FRAME_UNSAID;
    if (window->partition_by.count > 0 || (window->order_by.count > 0 && out->order_by.count > 0) ||
        (has_frame && out->frame.unit != FRAME_UNSAID))
        return FAIL_AT(
            err, window->span,
            "a window that builds on \"%.*s\" can only add an ORDER BY or a frame that it lacks",
            STR_ARG(window->base.text));
    if (window->order_by.count > 0)
        out->order_by = window->order_by;
    if (has_frame)
        out->frame = window->frame;
    return true;
}

static bool bind_column(Select *select, ExprBinder *exprs, const AstExpr *node, size_t *column,
                        Error *err) {
    const Expr *value;
    TRY(expr_bind(exprs, node, &value, err));
    *column = relation_provide_columns(exprs->arena, &select->input.relation, &(Exprs){&value, 1})
                  .items[0];
    return true;
}

static bool bind_ranking(Select *select, ExprBinder *exprs, const AstExpr *call,
                         const AstWindow *window, RankKind kind, Error *err) {
    Arena *arena = exprs->arena;
    if (call->args.count > 0 || call->filter || call->nulls != NULLS_UNSAID ||
        window->frame.unit != FRAME_UNSAID)
        return FAIL_AT(err, call->span, "%.*s takes no arguments, and its window no ROWS or RANGE",
                       STR_ARG(call->text));
    if (window->order_by.count == 0)
        return FAIL_AT(err, window->span, "the window of %.*s needs an ORDER BY",
                       STR_ARG(call->text));
    RankConfig config = {kind, .first = 1, .last = NO_LIMIT, .emits_place = true,
                         .ttl_ms = binder_state_ttl_ms(select->binder)};
    columns_add(arena, &select->outer_columns, &config.partition);
    size_t column;
    for (size_t i = 0; i < window->partition_by.count; i++) {
        TRY(bind_column(select, exprs, window->partition_by.items[i], &column, err));
        ARRAY_PUSH(arena, &config.partition, column);
    }
    for (size_t i = 0; i < window->order_by.count; i++) {
        const AstSortKey *key = &window->order_by.items[i];
        TRY(bind_column(select, exprs, key->expr, &column, err));
        ARRAY_PUSH(arena, &config.order, (SortKey){column, key->descending, key->nulls_last});
    }
    select->input.relation =
        relation_rank(arena, select->input.relation, (Rank){config}, call->span);
    return true;
}

static bool bind_call(Select *select, const AstExpr *node, Error *err) {
    ExprBinder exprs = select_exprs(select, PLAIN_CLAUSE, "another window function");
    AstWindow window;
    RankKind kind;
    TRY(resolve_window(&select->query->windows, select->query->windows.count, node->window, &window,
                       err));
    if (rank_function_find(node->text, &kind))
        TRY(bind_ranking(select, &exprs, node->call, &window, kind, err));
    else if (select->outer_columns.count > 0)
        return FAIL_AT(err, node->span, "%.*s with OVER is not supported in a correlated subquery",
                       STR_ARG(node->text));
    else
        TRY(bind_over(select->binder, &exprs, node->call, &window, &select->input.relation, err));
    select_remember(select, node, select_last_column(select));
    return true;
}

// Rankings go last, where a filter on them reaches them.
bool select_add_window_calls(Select *select, const AstExprs *roots, Error *err) {
    AstExprs calls = {0};
    for (size_t i = 0; i < roots->count; i++)
        list_calls(select->binder->arena, roots->items[i], &calls);
    RankKind kind;
    for (size_t i = 0; i < calls.count; i++)
        if (!rank_function_find(calls.items[i]->text, &kind))
            TRY(bind_call(select, calls.items[i], err));
    for (size_t i = 0; i < calls.count; i++)
        if (rank_function_find(calls.items[i]->text, &kind))
            TRY(bind_call(select, calls.items[i], err));
    return true;
}
