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

Str explain_calc(Arena *arena, const Relation *calc) {
    const Schema *input = &relation_input(calc)->schema;
    CLEANUP(buffer_free) Buffer text = {0};
    for (size_t i = 0; i < calc->schema.count; i++) {
        const Expr *expr = calc->calc.projections.items[i];
        Str name = calc->schema.items[i].name;
        Str value = explain_expr(arena, expr, input);
        buffer_printf(&text, "%s%s", i ? ", " : "", value.data);
        Str own_name = expr->kind == EXPR_COLUMN ? input->items[expr->column].name : value;
        if (!str_equal(own_name, name))
            buffer_printf(&text, " AS %.*s", STR_ARG(name));
    }
    if (calc->calc.condition)
        buffer_printf(&text, "%sWHERE %s", text.len ? " " : "",
                      explain_expr(arena, calc->calc.condition, input).data);
    return str_copy(arena, buffer_str(&text));
}

Str explain_lookup(Arena *arena, const Relation *join) {
    static const char *const caches[] = {"no", "LRU", "ALL"};
    const LookupJoinConfig *config = &join->lookup.config;
    CLEANUP(buffer_free) Buffer text = {0};
    buffer_append_text(&text, config->is_left ? "LEFT" : "INNER");
    for (size_t i = 0; i < config->probes.count; i++)
        buffer_printf(
            &text, " %s %.*s = %s", i ? "AND" : "ON", STR_ARG(config->probe_schema.items[i].name),
            explain_expr(arena, config->probes.items[i], &relation_input(join)->schema).data);
    if (config->residual)
        buffer_printf(&text, " WHERE %s",
                      explain_expr(arena, config->residual, &join->schema).data);
    buffer_printf(&text, "; reads (%s); %s cache",
                  explain_columns(arena, &config->request.schema).data,
                  caches[config->table.cache.kind]);
    return str_copy(arena, buffer_str(&text));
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
    buffer_append_text(out, "]\n");
    for (size_t i = 0; i < node->inputs.count; i++)
        explain_node(out, arena, node->inputs.items[i], indent + 2);
}

void planner_explain(Buffer *out, const Graph *graph) {
    CLEANUP(arena_free) Arena *scratch = arena_new();
    for (size_t i = 0; i < graph->sinks.count; i++)
        explain_node(out, scratch, graph->sinks.items[i], 0);
}
