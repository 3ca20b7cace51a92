#include "plan/explain.h"

#include "plan/planner.h"

Str explain_expr(Arena *arena, const Expr *expr, const Schema *input) {
    CLEANUP(buffer_free) Buffer text = {0};
    expr_format(&text, expr, input);
    return str_copy(arena, buffer_str(&text));
}

Str explain_columns(Arena *arena, const Schema *schema) {
    CLEANUP(buffer_free) Buffer text = {0};
    for (size_t i = 0; i < schema->count; i++)
        buffer_printf(&text, "%s%.*s", i ? ", " : "", STR_ARG(schema->items[i].name));
    return str_copy(arena, buffer_str(&text));
}

Str explain_key(Arena *arena, const Schema *schema, const ColumnList *key) {
    Schema columns = schema_select(arena, schema, key);
    return str_format(arena, "by %s", explain_columns(arena, &columns).data);
}

static void explain_node(Buffer *out, Arena *arena, const Node *node, int indent) {
    static const char *const changelogs[] = {"append", "retract", "upsert"};
    buffer_printf(out, "%*s%s", indent, "", node->class->name);
    if (node->name.len > 0 && !str_is_nocase(node->name, node->class->name))
        buffer_printf(out, " %.*s", STR_ARG(node->name));
    if (node->detail.len > 0)
        buffer_printf(out, ": %.*s", STR_ARG(node->detail));
    buffer_printf(out, " [%s", changelogs[node->changelog]);
    if (node->parallelism > 1)
        buffer_printf(out, "; %zu instances", node->parallelism);
    if (node->distribution == DISTRIBUTION_HASH && node->distribution_key.count > 0)
        buffer_printf(
            out, " %s",
            explain_key(arena, &node->inputs.items[0]->schema, &node->distribution_key).data);
    if (node->state_detail.len > 0)
        buffer_printf(out, "; keeps %.*s", STR_ARG(node->state_detail));
    if (node->state_is_unbounded)
        buffer_append_text(out, "; UNBOUNDED STATE");
    else if (node->state_ttl_ms > 0)
        buffer_printf(out, " for %.15g s", (double)node->state_ttl_ms / 1000);
    buffer_append_text(out, "]\n");
    for (size_t i = 0; i < node->inputs.count; i++)
        explain_node(out, arena, node->inputs.items[i], indent + 2);
}

void planner_explain(Buffer *out, const Graph *graph) {
    CLEANUP(arena_free) Arena *scratch = arena_new();
    for (size_t i = 0; i < graph->sinks.count; i++)
        explain_node(out, scratch, graph->sinks.items[i], 0);
}
