// select.h: a SELECT while it is being bound. Its relation is built clause by clause, and between
// FROM and GROUP BY, as again after that, it only gains columns at its right: so an expression
// stays valid while subqueries and window functions are joined to it.
#pragma once

#include "plan/aggregate_call.h"
#include "plan/binder.h"

typedef struct {
    const AstExpr *node;
    const Expr *value;
} BoundNode;

typedef struct Select Select;

struct Select {
    const Binder *binder;
    const AstQuery *query;
    Input input;
    ARRAY(BoundNode) bound; // Parts of the query whose value is known.

    // Once it is grouped, its relation starts with the keys, and its scope is that of `ungrouped`.
    Select *ungrouped;
    Exprs keys; // Over the ungrouped rows.

    ColumnList outer_columns; // The values of the enclosing query that it depends on.
    Scope outputs;            // The select list, once that is bound.
};

typedef enum {
    PLAIN_CLAUSE,
    QUALIFY_CLAUSE,  // May name an output that no column is named like.
    ORDER_BY_CLAUSE, // Prefers outputs to columns.
} ClauseKind;

// select.c
ExprBinder select_exprs(Select *select, ClauseKind kind, const char *name);
void select_remember(Select *select, const AstExpr *node, const Expr *value);
const Expr *select_last_column(const Select *select);
bool select_find_key(const Select *select, const Expr *ungrouped, const Expr **out);
MUST_USE bool fail_not_grouped(Str name, Span span, Error *err);
// Filters the relation. The condition may be NULL.
MUST_USE bool select_filter(Select *select, const AstExpr *condition, ClauseKind kind,
                            const char *clause, Error *err);

// bind_select.c
MUST_USE bool select_start(const Binder *binder, const AstQuery *query, Select *out,
                           Error *err); // Binds FROM.
MUST_USE bool select_bind_outputs(Select *select, Error *err);
bool select_is_grouped(Arena *arena, const AstQuery *query, const AstQuery *sorted);

// bind_group.c. `calls` are the query's aggregate calls.
MUST_USE bool select_group(Select *select, const AstExprs *calls, Error *err);
bool is_grouping_function(const AstExpr *node);
// Adds the calls that GROUP BY computes. It looks into OVER, but not into subqueries.
void list_group_calls(Arena *arena, const AstExpr *node, AstExprs *calls);

// bind_window_call.c. Binds the window functions among `roots`, and remembers their values.
MUST_USE bool select_add_window_calls(Select *select, const AstExprs *roots, Error *err);
