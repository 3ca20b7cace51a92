#include "sql/ast.h"

Span ast_names_span(const AstNames *names) {
    if (names->count == 0)
        return (Span){0};
    return (Span){names->items[0].span.start, names->items[names->count - 1].span.end};
}

Str ast_names_text(Arena *arena, const AstNames *names) {
    CLEANUP(buffer_free) Buffer text = {0};
    for (size_t i = 0; i < names->count; i++)
        buffer_printf(&text, "%s%.*s", i ? "." : "", STR_ARG(names->items[i].text));
    return str_copy(arena, buffer_str(&text));
}

void ast_window_add_parts(Arena *arena, const AstWindow *window, AstExprs *parts) {
    for (size_t i = 0; i < window->partition_by.count; i++)
        ARRAY_PUSH(arena, parts, window->partition_by.items[i]);
    for (size_t i = 0; i < window->order_by.count; i++)
        ARRAY_PUSH(arena, parts, window->order_by.items[i].expr);
}

AstExprs ast_expr_parts(Arena *arena, const AstExpr *node) {
    if (node->kind != AST_OVER)
        return node->args;
    AstExprs parts = {0};
    for (size_t i = 0; i < node->call->args.count; i++)
        ARRAY_PUSH(arena, &parts, node->call->args.items[i]);
    ast_window_add_parts(arena, node->window, &parts);
    return parts;
}

bool ast_expr_contains(Arena *arena, const AstExpr *node, AstExprKind kind) {
    AstExprs parts = ast_expr_parts(arena, node);
    for (size_t i = 0; i < parts.count; i++)
        if (ast_expr_contains(arena, parts.items[i], kind))
            return true;
    return node->kind == kind;
}

static void add_conjuncts(Arena *arena, const AstExpr *node, AstExprs *conjuncts) {
    if (node->kind != AST_CALL || !str_is(node->text, "AND")) {
        ARRAY_PUSH(arena, conjuncts, (AstExpr *)node);
        return;
    }
    for (size_t i = 0; i < node->args.count; i++)
        add_conjuncts(arena, node->args.items[i], conjuncts);
}

AstExprs ast_conjuncts(Arena *arena, const AstExpr *condition) {
    AstExprs conjuncts = {0};
    if (condition)
        add_conjuncts(arena, condition, &conjuncts);
    return conjuncts;
}
