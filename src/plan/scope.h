// scope.h: the names by which an expression may refer to the columns of its input.
#pragma once

#include "catalog/table.h"
#include "expr/expr.h"

typedef struct {
    Namespace home; // Empty once the table has an alias.
    Str table;
    Str name;
    const Expr *value;
    bool needs_qualifier; // The second of a pair that USING has merged.
} ScopeColumn;

typedef ARRAY(ScopeColumn) Scope;

// The columns of a schema, as those of an input in which they start at `offset`.
Scope scope_of(Arena *arena, const Schema *schema, size_t offset, Namespace home, Str table);

// For a name that a scope lacks. It may leave *out NULL.
typedef struct {
    MUST_USE bool (*resolve)(const void *context, const AstExpr *name, const Expr **out,
                             Error *err);
    const void *context;
} OuterScope;

// The scope must outlive the binder. `clause` completes "... is not allowed in ".
ExprBinder scope_binder(Arena *arena, const TimeZone *time_zone, Str database, const Scope *scope,
                        OuterScope outer, const char *clause);

// Whether the name starts with one of its columns or tables.
bool scope_knows(const Scope *scope, const AstNames *names);

MUST_USE bool scope_find(const ExprBinder *binder, const Scope *scope, const AstNames *names,
                         const Expr **out, Error *err);
// The columns that * or t.* stands for.
MUST_USE bool scope_expand(const ExprBinder *binder, const Scope *scope, const AstExpr *star,
                           Scope *out, Error *err);
