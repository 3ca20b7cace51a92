// subquery.h: subqueries in expressions, and LATERAL ones. Each becomes a join.
//
// One that uses values of the query around it is bound twice: on trial, to learn which those are,
// and then as a query that answers for all of them at once, and has them as its last columns.
#pragma once

#include "plan/select.h"

struct Correlation {
    ExprBinder outer;
    const Relation *outer_rows;
    const AstQuery *select; // The one SELECT that may use the values.
    Exprs values;           // Over the outer rows.
    bool is_trial;
    size_t first_column; // Where that SELECT has them, before it is grouped.
    bool is_supplied;    // They are there, and not merely expected.
    bool needs_empty_groups;
};

// subquery.c
bool is_subquery_use(const AstExpr *node);  // A subquery, or EXISTS, IN or SOME of one.
bool is_subquery_test(const AstExpr *node); // One of the last three, perhaps negated.
bool contains_subquery(Arena *arena, const AstExpr *node);

MUST_USE bool subquery_filter(Select *select, ExprBinder *exprs, const AstExpr *test, Error *err);
MUST_USE bool subquery_bind_value(Select *select, ExprBinder *exprs, const AstExpr *node,
                                  const Expr **out, Error *err);

// correlation.c
// A subquery, ready to be joined. Its expressions see its own columns and then the outer ones.
typedef struct {
    const Relation *relation;
    Exprs outputs;
    Exprs conjuncts; // What ties it to an outer row.
    ColumnList key;  // If those only compare its columns with outer values: these columns.
} Subquery;

typedef enum {
    SUBQUERY_FOR_TEST,  // Only which rows it has matters, and not how often.
    SUBQUERY_FOR_VALUE, // No row is as good as a NULL.
    SUBQUERY_FOR_ROWS,
} SubqueryUse;

MUST_USE bool subquery_bind(const Binder *binder, const ExprBinder *outer,
                            const Relation *const *outer_rows, const AstQuery *query,
                            SubqueryUse use, Subquery *out, Error *err);
bool subquery_is_count(const AstQuery *query); // Just SELECT COUNT(...), with no GROUP BY.
// Its expression as one over a join of outer rows that have `outer_count` columns, and its own.
const Expr *subquery_place(Arena *arena, const Subquery *subquery, size_t outer_count,
                           const Expr *expr);

// For a name that the subquery's own scope lacks. Leaves *out NULL if the outer one does too.
MUST_USE bool correlation_resolve(const Binder *binder, const AstExpr *name, const Expr **out,
                                  Error *err);
// These three are the steps by which the correlated SELECT differs from another.
MUST_USE bool correlation_bind_from(Select *select, Error *err);
void correlation_supply_values(Select *select, const Exprs *conjuncts);
MUST_USE bool correlation_add_empty_groups(Select *select, const Aggregation *aggregation,
                                           Error *err);
