// format.c: an expression as SQL. State ids hash this text, so changing it orphans stored state.
#include "expr/function.h"
#include "vector/value_text.h"

static bool is_one_of(const Expr *expr, const char *const *names) {
    for (; *names; names++)
        if (expr_is_call(expr, *names))
            return true;
    return false;
}

static bool is_infix(const Expr *expr) {
    static const char *const names[] = {
        "+",  "-", "*", "/", "||", "=", "<>", "<", "<=", ">", ">=", "AND", "OR", "IS DISTINCT FROM",
        NULL,
    };
    return expr->args.count >= 2 && is_one_of(expr, names);
}

static bool is_postfix(const Expr *expr) {
    return is_one_of(expr, (const char *const[]){"IS NULL", "IS TRUE", "IS FALSE", NULL});
}

static bool is_prefix(const Expr *expr) {
    return expr->args.count == 1 && is_one_of(expr, (const char *const[]){"-", "NOT", NULL});
}

static void format_operand(Buffer *out, const Expr *expr, const Schema *input) {
    bool enclose =
        is_infix(expr) || is_postfix(expr) || is_prefix(expr) || expr_is_call(expr, "IN");
    buffer_append_text(out, enclose ? "(" : "");
    expr_format(out, expr, input);
    buffer_append_text(out, enclose ? ")" : "");
}

static void format_list(Buffer *out, const Expr *call, size_t first, const char *brackets,
                        const Schema *input) {
    buffer_append_char(out, brackets[0]);
    for (size_t index = first; index < call->args.count; index++) {
        buffer_append_text(out, index > first ? ", " : "");
        expr_format(out, call->args.items[index], input);
    }
    buffer_append_char(out, brackets[1]);
}

static const char *literal_keyword(Type type) {
    if (type.id == TYPE_DATE)
        return "DATE ";
    if (type.id == TYPE_TIME)
        return "TIME ";
    if (type.id == TYPE_TIMESTAMP)
        return "TIMESTAMP ";
    if (type.id == TYPE_TIMESTAMP_LTZ)
        return "TIMESTAMP_LTZ ";
    if (type_is_interval(type))
        return "INTERVAL ";
    return type_is_text(type) ? "" : NULL;
}

static void format_constant(Buffer *out, const Expr *expr) {
    CLEANUP(buffer_free) Buffer text = {0};
    value_format(&text, &expr->constant, 0, time_zone_utc());
    const char *keyword = literal_keyword(expr->type);
    if (!keyword || expr->symbol || vector_is_null(&expr->constant, 0)) {
        buffer_append_str(out, buffer_str(&text));
        return;
    }
    buffer_append_text(out, keyword);
    buffer_append_quoted(out, buffer_str(&text), '\'');
}

static void format_case(Buffer *out, const Expr *call, const Schema *input) {
    buffer_append_text(out, "CASE");
    for (size_t index = 0; index < call->args.count; index++) {
        bool is_last = index + 1 == call->args.count;
        buffer_append_text(out, is_last ? " ELSE " : index % 2 ? " THEN " : " WHEN ");
        expr_format(out, call->args.items[index], input);
    }
    buffer_append_text(out, " END");
}

static void format_cast(Buffer *out, const Expr *call, const Schema *input) {
    buffer_printf(out, "%s(", call->function->name);
    expr_format(out, call->args.items[0], input);
    buffer_append_text(out, " AS ");
    type_format(out, type_nullable(call->type));
    buffer_append_char(out, ')');
}

static void format_call(Buffer *out, const Expr *call, const Schema *input) {
    const char *name = call->function->name;
    const Expr *const *args = call->args.items;
    if (is_infix(call)) {
        for (size_t index = 0; index < call->args.count; index++) {
            if (index > 0)
                buffer_printf(out, " %s ", name);
            format_operand(out, args[index], input);
        }
    } else if (is_postfix(call)) {
        format_operand(out, args[0], input);
        buffer_printf(out, " %s", name);
    } else if (is_prefix(call)) {
        buffer_append_text(out, expr_is_call(call, "NOT") ? "NOT " : name);
        format_operand(out, args[0], input);
    } else if (expr_is_call(call, "CASE")) {
        format_case(out, call, input);
    } else if (expr_is_call(call, "CAST") || expr_is_call(call, "TRY_CAST")) {
        format_cast(out, call, input);
    } else if (expr_is_call(call, "IN")) {
        format_operand(out, args[0], input);
        buffer_append_text(out, " IN ");
        format_list(out, call, 1, "()", input);
    } else if (expr_is_call(call, "ITEM")) {
        format_operand(out, args[0], input);
        format_list(out, call, 1, "[]", input);
    } else {
        bool is_collection = expr_is_call(call, "ARRAY") || expr_is_call(call, "MAP");
        buffer_append_text(out, name);
        format_list(out, call, 0, is_collection ? "[]" : "()", input);
    }
}

void expr_format(Buffer *out, const Expr *expr, const Schema *input) {
    if (expr->kind == EXPR_CALL)
        format_call(out, expr, input);
    else if (expr->kind == EXPR_CONSTANT)
        format_constant(out, expr);
    else if (input)
        buffer_append_str(out, input->items[expr->column].name);
    else
        buffer_printf(out, "$%zu", expr->column);
}
