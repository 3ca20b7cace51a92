// One item of FROM: a table, a view, a table of WITH or a subquery.
#include "plan/binder.h"

enum { MAX_VIEW_LEVELS = 2000 }; // Binding recurses once for each.

const CommonTable *find_common_table(const Binder *binder, const AstNames *name) {
    for (const CommonTable *table = binder->common_tables; table; table = table->outer)
        if (name->count == 1 && str_equal(table->ast->name.text, name->items[0].text))
            return table;
    return NULL;
}

static bool bind_named_query(const Binder *binder, const AstQuery *query, AstName name,
                             const AstNames *columns, const Relation **out, Error *err) {
    Binder inner = *binder;
    inner.view_levels += query->size.depth;
    if (inner.view_levels > MAX_VIEW_LEVELS)
        return FAIL_AT(err, name.span,
                       "views that read one another have more than %d levels in all",
                       MAX_VIEW_LEVELS);
    TRY(bind_query(&inner, query, out, err));
    Relation *renamed = relation_copy(binder->arena, *out, (*out)->inputs);
    *out = renamed;
    return rename_columns(binder->arena, columns, name, &renamed->schema, err);
}

bool bind_view(const Binder *binder, const CatalogTable *view, const Relation **out, Error *err) {
    Binder inner = *binder;
    inner.current = view->query_namespace;
    inner.common_tables = NULL;
    inner.correlation = NULL;
    return bind_named_query(&inner, view->query, view->name, &view->column_aliases, out, err);
}

static bool refuse_hints(const AstFrom *from, Error *err) {
    if (from->hints.count == 0)
        return true;
    return FAIL_AT(err, from->hints.items[0].name.span,
                   "\"%.*s\" is not a table, so it takes no hints",
                   STR_ARG(from->table.items[from->table.count - 1].text));
}

static bool bind_name(const Binder *binder, const AstFrom *from, const Relation **out,
                      Namespace *home, Error *err) {
    const CommonTable *common = find_common_table(binder, &from->table);
    if (common) {
        Binder inner = *binder;
        inner.common_tables = common->outer;
        const AstCommonTable *ast = common->ast;
        TRY(refuse_hints(from, err));
        return bind_named_query(&inner, ast->query, ast->name, &ast->columns, out, err);
    }
    const CatalogTable *table;
    TRY(catalog_find_table(binder->planner->catalog, binder->current, &from->table, &table, err));
    *home = table->home;
    if (!table->query)
        return bind_scan(binder, table, &from->hints, from->span, out, err);
    TRY(refuse_hints(from, err));
    TRY(bind_view(binder, table, out, err));
    note_reference(binder, (TableReference){table, from->span, ROLE_SOURCE});
    return true;
}

bool scope_for_from(Arena *arena, const AstFrom *from, Namespace home, Schema schema, size_t offset,
                    Scope *out, Error *err) {
    TRY(rename_columns(arena, &from->column_aliases, from->alias, &schema, err));
    if (from->alias.text.len > 0 || from->kind != AST_FROM_TABLE)
        *out = scope_of(arena, &schema, offset, (Namespace){0}, from->alias.text);
    else
        *out =
            scope_of(arena, &schema, offset, home, from->table.items[from->table.count - 1].text);
    return true;
}

bool bind_from(const Binder *binder, const AstFrom *from, Input *out, Error *err) {
    if (from->kind == AST_FROM_JOIN)
        return bind_join(binder, from, out, err);
    if (from->as_of)
        return FAIL_AT(err, from->as_of->span,
                       "FOR SYSTEM_TIME AS OF belongs on the right side of a JOIN");
    if (is_unnest(from))
        return bind_unnest(binder, &(Input){one_empty_row(binder->arena)}, from, false, out, err);
    WindowKind window = WINDOW_TUMBLE;
    if (from->kind == AST_FROM_FUNCTION && !window_kind_find(from->function.text, &window))
        return FAIL_AT(err, from->function.span, "the table function %.*s is not supported",
                       STR_ARG(from->function.text));
    Namespace home = {0};
    if (from->kind == AST_FROM_FUNCTION)
        TRY(bind_window_function(binder, from, window, &out->relation, err));
    else if (from->kind == AST_FROM_MATCH)
        TRY(bind_match(binder, from, &out->relation, err));
    else if (from->kind == AST_FROM_QUERY)
        TRY(bind_query(binder, from->query, &out->relation, err));
    else
        TRY(bind_name(binder, from, &out->relation, &home, err));
    return scope_for_from(binder->arena, from, home, out->relation->schema, 0, &out->scope, err);
}
