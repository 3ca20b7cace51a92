// ast.h: the syntax tree of expressions and queries. It lives in the parser's arena, with its
// text unquoted and copied, and says only what was written: names are not resolved here.
#pragma once

#include "base/option.h"
#include "vector/type.h"

typedef struct AstExpr AstExpr;
typedef struct AstQuery AstQuery;
typedef struct AstFrom AstFrom;
typedef struct AstWindow AstWindow;

#define NO_LIMIT INT64_MAX

typedef struct {
    Str text; // Empty where an optional name was left out.
    Span span;
} AstName;

// Of the tree below a node. The parser limits both, so that walks can recurse and soon end.
typedef struct {
    uint32_t depth;
    uint32_t nodes; // One that has several parents counts for each.
} TreeSize;

typedef ARRAY(AstName) AstNames; // A list of names, or the parts of one: catalog.db.table
typedef ARRAY(AstExpr *) AstExprs;

typedef enum {
    AST_NULL,
    AST_BOOLEAN,  // text: TRUE or FALSE. UNKNOWN is CAST(NULL AS BOOLEAN).
    AST_NUMBER,   // text: as written, with a minus sign that stood directly before it.
    AST_STRING,   // text
    AST_BYTES,    // text: the bytes
    AST_TEMPORAL, // type.id and text: DATE '...', TIME '...', TIMESTAMP '...'
    AST_INTERVAL, // text; args: one or two AST_SYMBOLs, the singular units of `DAY TO SECOND`.
    AST_SYMBOL,   // text: a keyword given as an argument, in upper case: YEAR, LEADING.
    AST_COLUMN,   // names: a, t.a, a.field, t.a.field
    AST_STAR,     // names: the qualifier of t.*, if any. In a select list and in COUNT(*).
    AST_FIELD,    // args[0].text, where args[0] is not just names.
    AST_CAST,     // args[0], type; text: CAST or TRY_CAST.
    AST_CALL,     // text: the name in upper case; args. See below.
    AST_SUBQUERY, // query
    AST_OVER,     // call, window
} AstExprKind;

typedef enum { NULLS_UNSAID, NULLS_IGNORED, NULLS_RESPECTED } NullTreatment;

// Operators and special forms are calls too:
//   + - * / % || = <> < <= > >= AND OR NOT
//     Unary minus and plus are "-" and "+" with one argument. A chain of ANDs or ORs is one call.
//   "IS NULL" "IS TRUE" "IS FALSE" "IS DISTINCT FROM"      A NOT form is NOT(the plain one).
//   IN(x, a, b...)  BETWEEN(x, low, high)  "BETWEEN SYMMETRIC"(...)  EXISTS(subquery)
//   SOME(x, subquery, comparison)   x > ALL q is NOT(SOME(x, q, <=)).
//   "GROUPING SETS"(...)  ROLLUP(...)  CUBE(...)   In GROUP BY, where () is ROW().
//   FINAL(call)  RUNNING(call)   In MATCH_RECOGNIZE.
//   LIKE(x, pattern[, escape])  "SIMILAR TO"(...)  OVERLAPS(start, end, start, end)
//   CASE(when, then, ..., else)   else is always there; `CASE x WHEN a, b` tests IN(x, a, b).
//   ARRAY(...)  MAP(key, value, ...)  ROW(...)  ITEM(collection, index)
//   EXTRACT(unit, x)  FLOOR(x, unit)  CEIL(x, unit)  TIMESTAMPADD(unit, n, x)
//   TIMESTAMPDIFF(unit...) TRIM(BOTH|LEADING|TRAILING, characters, x)  SUBSTRING(x, from[, for])
//   POSITION(needle, x[, from])  OVERLAY(x, placing, from[, for])
//   CURRENT_TIMESTAMP() and its kin, and PI(), also when written without parentheses.
// The JSON functions always have all of their symbols; the default is the first one listed here.
// `type` is that of RETURNING, or TYPE_NULL.
//   "IS JSON"(x, VALUE|OBJECT|ARRAY|SCALAR)
//   JSON_EXISTS(json, path, on_error)   on_error: FALSE|TRUE|UNKNOWN|ERROR
//   JSON_VALUE(json, path, on_empty, its default, on_error, its default)
//     on_*: NULL|ERROR|DEFAULT. A default that was not given is an AST_NULL.
//   JSON_QUERY(json, path, WITHOUT|CONDITIONAL|UNCONDITIONAL, on_empty, on_error)
//     on_*: NULL|ERROR|"EMPTY ARRAY"|"EMPTY OBJECT"
//   JSON_OBJECT(NULL|ABSENT, key, value, ...)  JSON_ARRAY(ABSENT|NULL, value, ...)
//   JSON_OBJECTAGG and JSON_ARRAYAGG, like those two.
struct AstExpr {
    AstExprKind kind;
    Span span;
    TreeSize size;
    bool parenthesized;
    Str text;
    AstNames names;
    AstExprs args;
    Type type;
    AstQuery *query;
    bool distinct;       // f(DISTINCT ...)
    AstExpr *filter;     // f(...) FILTER (WHERE ...)
    NullTreatment nulls; // f(... IGNORE NULLS) and f(...) IGNORE NULLS
    AstExpr *call;
    AstWindow *window;
};

typedef struct {
    AstExpr *expr;
    AstName alias;
} AstSelectItem;

typedef ARRAY(AstSelectItem) AstSelectItems;

typedef struct {
    AstExpr *expr;
    bool descending;
    bool nulls_last; // NULL sorts lowest unless the query says otherwise.
} AstSortKey;

typedef ARRAY(AstSortKey) AstSortKeys;

typedef enum { FRAME_UNSAID, FRAME_ROWS, FRAME_RANGE } FrameUnit;
typedef enum { BOUND_PRECEDING, BOUND_CURRENT_ROW, BOUND_FOLLOWING } BoundKind;

typedef struct {
    BoundKind kind;
    AstExpr *distance; // NULL for UNBOUNDED and CURRENT ROW.
} AstBound;

typedef struct {
    FrameUnit unit;
    AstBound start;
    AstBound end;
} AstFrame;

struct AstWindow {
    Span span;
    TreeSize size;
    AstName name; // Given by a WINDOW clause.
    AstName base; // The window that it refers to or builds on.
    AstExprs partition_by;
    AstSortKeys order_by;
    AstFrame frame;
};

typedef ARRAY(AstWindow *) AstWindows;

typedef enum { SKIP_TO_NEXT_ROW, SKIP_PAST_LAST_ROW, SKIP_TO_FIRST, SKIP_TO_LAST } SkipKind;

typedef struct {
    SkipKind kind;
    AstName variable;
} AstSkip;

typedef struct {
    AstName variable;
    int64_t least;
    int64_t most; // May be NO_LIMIT.
    bool reluctant;
} AstPatternTerm;

typedef ARRAY(AstPatternTerm) AstPattern;

typedef struct {
    AstExprs partition_by;
    AstSortKeys order_by;
    AstSelectItems measures;
    AstSkip skip;
    AstPattern pattern;
    AstExpr *within;
    AstSelectItems definitions; // Each alias is a variable.
} AstMatch;

// Of a table function. TABLE t is the subquery SELECT * FROM t, and DESCRIPTOR(c) is a call.
typedef struct {
    AstName name; // name => value
    AstExpr *value;
    AstNames partition_by;
} AstArgument;

typedef ARRAY(AstArgument) AstArguments;

// NAME, NAME(a, b) or NAME('key' = 'value', ...), inside /*+ */.
typedef struct {
    AstName name; // In upper case.
    AstNames arguments;
    Settings options;
} AstHint;

typedef ARRAY(AstHint) AstHints;

typedef enum {
    AST_FROM_TABLE,
    AST_FROM_QUERY,
    AST_FROM_JOIN,
    AST_FROM_FUNCTION,
    AST_FROM_MATCH,
} AstFromKind;
typedef enum { JOIN_INNER, JOIN_LEFT, JOIN_RIGHT, JOIN_FULL, JOIN_CROSS } JoinKind;

struct AstFrom {
    AstFromKind kind;
    Span span;
    TreeSize size;
    AstName alias;
    AstNames column_aliases;

    AstNames table; // TABLE
    AstHints hints;
    AstExpr *as_of; // FOR SYSTEM_TIME AS OF

    AstQuery *query; // QUERY
    bool lateral;    // QUERY and FUNCTION

    AstName function; // FUNCTION, in upper case: UNNEST, TUMBLE.
    AstArguments arguments;
    bool with_ordinality;

    AstMatch *match; // MATCH, over `left`.

    JoinKind join; // JOIN; a comma is a cross join.
    AstFrom *left;
    AstFrom *right;
    AstExpr *condition;
    AstNames using_columns;
    bool natural;
};

typedef struct {
    AstName name;
    AstNames columns;
    AstQuery *query;
} AstCommonTable;

typedef ARRAY(AstCommonTable) AstCommonTables;
typedef ARRAY(AstExprs) AstRows;
typedef ARRAY(AstQuery *) AstQueries;

typedef struct {
    int64_t offset;
    int64_t count; // May be NO_LIMIT.
} AstLimit;

typedef enum {
    AST_SELECT,
    AST_VALUES,
    AST_UNION,
    AST_INTERSECT,
    AST_EXCEPT,
    AST_SORTED,
    AST_WITH,
} AstQueryKind;

struct AstQuery {
    AstQueryKind kind;
    Span span;
    TreeSize size;

    AstHints hints; // SELECT
    bool distinct;
    AstSelectItems items;
    AstFrom *from;
    AstExpr *where;
    AstExprs group_by;
    AstExpr *having;
    AstWindows windows;
    AstExpr *qualify;

    AstRows rows; // VALUES

    AstQueries branches; // A chain of UNIONs is flattened. INTERSECT and EXCEPT have two.
    bool all;

    AstSortKeys order_by; // SORTED: `body` with ORDER BY, LIMIT or both.
    AstLimit limit;

    AstCommonTables common_tables; // WITH
    AstQuery *body;
};

typedef struct {
    Span span;
    AstNames table;
    AstHints hints;
    AstNames columns;
    AstQuery *query;
    AstSelectItems partition; // PARTITION (alias = expr, ...)
} AstInsert;

typedef ARRAY(AstInsert) AstInserts;

Span ast_names_span(const AstNames *names);
Str ast_names_text(Arena *arena, const AstNames *names); // Joined by dots, for messages.

// The expressions directly within one: its arguments and, for OVER, those of the call and window.
AstExprs ast_expr_parts(Arena *arena, const AstExpr *node);
void ast_window_add_parts(Arena *arena, const AstWindow *window, AstExprs *parts);
bool ast_expr_contains(Arena *arena, const AstExpr *node, AstExprKind kind); // Or is of that kind.
AstExprs ast_conjuncts(Arena *arena, const AstExpr *condition);              // None for NULL.
