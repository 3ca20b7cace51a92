// statement.h: the syntax tree of whole statements, on top of that of queries.
#pragma once

#include "sql/ast.h"

typedef enum { COLUMN_PHYSICAL, COLUMN_COMPUTED, COLUMN_METADATA } ColumnKind;

typedef struct {
    ColumnKind kind;
    AstName name;
    Type type;                 // Unless computed.
    const AstExpr *expression; // COMPUTED, from the columns that are not.
    Str expression_text;
    Str metadata_key; // METADATA: that of FROM 'key', or else the column's name.
    bool is_virtual;
    Str comment;
} TableColumn;

typedef ARRAY(TableColumn) TableColumns;

typedef enum {
    LIKE_ALL,
    LIKE_CONSTRAINTS,
    LIKE_DISTRIBUTION,
    LIKE_PARTITIONS,
    LIKE_GENERATED, // This one and those after it can be overwritten.
    LIKE_METADATA,
    LIKE_OPTIONS,
    LIKE_WATERMARKS,
    LIKE_PART_COUNT,
} LikePart;

typedef enum { LIKE_UNSAID, LIKE_INCLUDING, LIKE_EXCLUDING, LIKE_OVERWRITING } LikeStrategy;

// What CREATE TABLE says about a table, apart from its name, comment and options.
typedef struct {
    TableColumns columns;
    AstNames primary_key;
    AstNames partition_keys;
    AstName watermark_column;
    const AstExpr *watermark;
    Str watermark_text;
    AstNames like; // The name of the table to copy from, if any.
    LikeStrategy like_strategies[LIKE_PART_COUNT];
} AstTable;

typedef struct {
    AstName name;
    AstExpr *expr;
    Str expr_text;
    Str comment;
    bool comes_first;
    AstName after;
} AddedColumn;

// What follows AS TABLE or AS DATABASE.
typedef struct {
    AstNames source;
    AstHints hints;
    ARRAY(AddedColumn) added;
    AstName including; // These two are regular expressions; `data` is NULL if there is none.
    AstName excluding;
} AstCopy;

typedef enum {
    OBJECT_CATALOG,
    OBJECT_DATABASE,
    OBJECT_TABLE,
    OBJECT_VIEW,
    OBJECT_FUNCTION,
} ObjectKind;

typedef enum {
    STATEMENT_QUERY, // query
    // inserts, creates: one INSERT or CREATE ... AS, or all of a statement set in either spelling.
    STATEMENT_INSERT,
    // object, name, temporary, conditional, comment, options, and for a TABLE: table; for a VIEW:
    // query, its text, column_aliases; for a FUNCTION: text, its class.
    STATEMENT_CREATE,
    STATEMENT_DROP,         // object, name, temporary, conditional, cascade
    STATEMENT_USE,          // object (CATALOG or DATABASE), name
    STATEMENT_SHOW,         // object, filter, user_only; name is that after FROM or IN, if any.
    STATEMENT_SHOW_CURRENT, // object (CATALOG or DATABASE)
    STATEMENT_SHOW_CREATE,  // object (CATALOG, TABLE or VIEW), name
    STATEMENT_DESCRIBE,     // name, filter. Also SHOW COLUMNS.
    STATEMENT_SHOW_JOBS,
    STATEMENT_STOP_JOB,  // text: the job's id; with_savepoint, with_drain
    STATEMENT_SET,       // options: one setting, or none to list them all.
    STATEMENT_RESET,     // options: one setting without a value, or none to reset them all.
    STATEMENT_NO_EFFECT, // text: a notice that says why, as for ADD JAR.
    STATEMENT_HELP,      // text: the topic, if any.
    STATEMENT_CLEAR,
    STATEMENT_QUIT, // Also EXIT.
} StatementKind;

// The [NOT] LIKE or ILIKE that ends a SHOW statement.
typedef struct {
    Str pattern; // `data` is NULL if there is none.
    bool negated;
    bool any_case;
} NameFilter;

typedef struct Statement {
    StatementKind kind;
    Span span;    // Without the semicolon.
    bool explain; // EXPLAIN stood before a QUERY or an INSERT.

    AstQuery *query;
    AstInserts inserts;
    // Each is a STATEMENT_CREATE with a `query` or a `copy`, and `column_aliases` for its order.
    ARRAY(const struct Statement *) creates;
    AstNames called; // The last part of the name of each function that it calls.

    ObjectKind object;
    AstNames name;
    bool temporary;
    bool conditional; // IF EXISTS, IF NOT EXISTS
    bool cascade;
    Str comment;
    Settings options; // Of two with one key, the last.
    AstTable table;
    AstCopy copy;
    AstNames column_aliases;

    NameFilter filter;
    bool user_only; // SHOW USER FUNCTIONS
    Str text;
    bool with_savepoint;
    bool with_drain;
} Statement;

const char *object_kind_name(ObjectKind object);    // In lower case: "table".
const char *object_kind_keyword(ObjectKind object); // "TABLE"
const char *like_part_name(LikePart part);
bool name_filter_accepts(const NameFilter *filter, Str name);
