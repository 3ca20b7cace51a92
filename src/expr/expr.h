// expr.h: typed expressions over the columns of one input. An Expr lives in the plan's arena and
// is immutable, so trees may share parts and several tasks may evaluate one at once.
#pragma once

#include "base/values/time_zone.h"
#include "sql/ast.h"
#include "vector/batch.h"

typedef struct Call Call;
typedef struct Function Function;
typedef struct Expr Expr;
typedef ARRAY(const Expr *) Exprs;

typedef enum { EXPR_COLUMN, EXPR_CONSTANT, EXPR_CALL } ExprKind;

struct Expr {
    ExprKind kind;
    Type type;
    Span span;
    size_t size;     // Nodes in the tree; a shared one counts each time that it is evaluated.
    size_t column;   // COLUMN
    Vector constant; // CONSTANT: one row.
    bool symbol;     // The constant is the text of a keyword, such as YEAR.
    const Function *function; // CALL
    Exprs args;
    const void *prepared; // What the function worked out when it was bound.
    const TimeZone *time_zone;
    MUST_USE bool (*run)(Call *call);
};

typedef struct ExprBinder ExprBinder;

struct ExprBinder {
    Arena *arena;
    const TimeZone *time_zone;
    // Sees each node before it is bound, outermost first. It binds what only a query knows
    // (columns, aggregates, grouping keys) and leaves *out NULL for the rest. May be NULL.
    MUST_USE bool (*resolve)(ExprBinder *binder, const AstExpr *node, const Expr **out, Error *err);
    void *context;
    int64_t query_time_ms; // In batch mode, what NOW() and its kin give for every row; else 0.
};

// Building. Calls whose arguments are all constant are folded, unless that fails: the error then
// waits for a row that reaches it.
MUST_USE bool expr_bind(ExprBinder *binder, const AstExpr *node, const Expr **out, Error *err);
MUST_USE bool expr_call(const ExprBinder *binder, Str name, Exprs args, Span span, const Expr **out,
                        Error *err);
// As CAST. The result allows NULL if the input does or the cast can give one, whatever `type` says.
MUST_USE bool expr_cast(const ExprBinder *binder, const Expr *input, Type type, const Expr **out,
                        Error *err);
MUST_USE bool expr_field(const ExprBinder *binder, const Expr *row, AstName name, const Expr **out,
                         Error *err);
const Expr *expr_column(Arena *arena, size_t column, Type type);
const Expr *expr_null(Arena *arena, Type type);
// The same expression with each column i replaced by columns[i], which has that column's type.
const Expr *expr_substitute(Arena *arena, const Expr *expr, const Expr *const *columns);

// Inspecting.
bool function_exists(Str name); // Among the scalar functions; the name is in upper case.
bool expr_equal(const Expr *a, const Expr *b);
bool expr_is_call(const Expr *expr, const char *name); // Such as "AND", "=", "CAST", "PROCTIME".
bool expr_is_deterministic(const Expr *expr);          // False with a clock or chance in it.
void expr_mark_columns(const Expr *expr, bool *used);
// As SQL, with the input's column names or, if `input` is NULL, $0, $1... State ids hash this text.
void expr_format(Buffer *out, const Expr *expr, const Schema *input);

// The type that the branches of a CASE or a UNION share. False if there is none.
bool type_common(Arena *arena, Type a, Type b, Type *out);
bool cast_is_implicit(Type from, Type to);  // INSERT may apply it unasked.
bool cast_is_injective(Type from, Type to); // Different values stay different, so a key stays one.

// Evaluating, a vector at a time.
typedef struct {
    Arena *arena; // For results. It must keep the input alive, since they may share its memory.
    const Batch *input;
    size_t failed_row; // Set on failure.
    int64_t now_ms;    // 0 until a clock function reads it, so that they all agree.
} Evaluation;

// `out` has the input's rows and is not constant. Only those selected are computed; the others are
// harmless and mean nothing. It may share memory with the input, so it must not be changed.
MUST_USE bool expr_evaluate(Evaluation *evaluation, const Expr *expr, Selection rows, Vector *out,
                            Error *err);
// Those of the rows for which the condition is TRUE, in order.
MUST_USE bool expr_select(Evaluation *evaluation, const Expr *condition, Selection rows,
                          Selection *out, Error *err);
