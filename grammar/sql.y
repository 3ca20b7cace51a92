// sql.y: Flink's SQL dialect, one statement at a time. The actions only call the builders of
// src/sql/build.h. A rule that ends in a refusal stops at the word that names the feature.

%name sql_grammar
%token_prefix TK_
%token_type {Token}
%default_type {Token}
%extra_context {Parser *p}
%stack_size 3000

%include {
#include "sql/build.h"
#include "sql/grammar.h"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wtype-limits"
#define NDEBUG
#define sql_grammar_ENGINEALWAYSONSTACK
#define SPAN(first, last) ((Span){(first).start, (last).end})
#define SYMBOL(token, word) build_symbol(p, (token).span, word)
}

%code {
size_t grammar_size(void) {
    return sizeof(yyParser);
}
}

%syntax_error { p->stuck = true; }
%stack_overflow { parse_fail_too_deep(p, p->token.span); }

// These words are names wherever they cannot be keywords, so a word that may follow an optional
// alias must not be among them. Nor may an empty rule stand before one where a name fits too, since
// lemon tries the fallback before a default reduction. keywords.c frees some more words by the
// token that comes next.
%fallback ID
    ABSENT ADD ALTER ANALYZE APPLY ARRAY ASYMMETRIC BEGIN CALL CASCADE CAST CATALOG CATALOGS CLEAR
    COLUMNS COMMENT COMPILE CONDITIONAL CONSTRAINT CURRENT DATABASE DATABASES DEFAULT DELETE
    DESCRIBE DISTRIBUTED DRAIN EMPTY ENFORCED ERROR ESCAPE EXCLUDING EXECUTE EXPLAIN EXPLAIN_DETAIL
    EXTENDED EXTRACT FILTER FLOOR FUNCTION FUNCTIONS HELP IF IGNORE ILIKE INCLUDING JAR JOB JOBS
    JSON JSON_ARRAY JSON_EXISTS JSON_OBJECT JSON_QUERY JSON_VALUE KEY LANGUAGE LOAD LOCAL MAP MERGE
    METADATA MODULE MODULES NILADIC OBJECT OF OTHER_OBJECT OTHER_TYPE OVERLAPS OVERLAY OVERWRITE
    OVERWRITING PARTITION PARTITIONED PLACING PLAN POSITION PRECISION PRIMARY QUIT REMOVE REPLACE
    RESET RESTRICT RETURNING ROW SAVEPOINT SCALAR SHOW SIMILAR SOME STATEMENT STOP SUBSTRING
    SYMMETRIC SYSTEM SYSTEM_TIME TABLES TEMPORAL TEMPORARY TIME TIMESTAMPADD TRIM TRUNCATE UESCAPE
    UNCONDITIONAL UNIQUE UNKNOWN UNLOAD UPDATE USE USER VALUE VARYING VIEW VIEWS VIRTUAL WATERMARK
    WITHIN WITHOUT WRAPPER ZONE.

%token ILLEGAL.

%nonassoc LOWEST.
%left OR.
%left AND.
%right NOT.
%left IS.
%left EQ NE LT LE GT GE.
%left PLUS MINUS.
%left STAR SLASH PERCENT CONCAT.
%right UNARY.
%left LP RP TO.

input ::= command.

//// Names and options

%type name {AstName}
name(A) ::= ID(X). { A = build_name(p, X); }

%type path {AstNames}
path(A) ::= name(X).             { A = (AstNames){0}; ARRAY_PUSH(p->arena, &A, X); }
path(A) ::= path(A) DOT name(X). { ARRAY_PUSH(p->arena, &A, X); }

%type names {AstNames}
names(A) ::= name(X).                { A = (AstNames){0}; ARRAY_PUSH(p->arena, &A, X); }
names(A) ::= names(A) COMMA name(X). { ARRAY_PUSH(p->arena, &A, X); }

%type name_list {AstNames}
name_list(A) ::= LP names(X) RP. { A = X; }

%type opt_name_list {AstNames}
opt_name_list(A) ::= . { A = (AstNames){0}; }
opt_name_list(A) ::= name_list(A).

%type string {AstName}
string(A) ::= STRING(X).                           { A = build_string(p, X); }
string(A) ::= UNICODE_STRING(X).                   { A = build_unicode_string(p, X, NULL); }
string(A) ::= UNICODE_STRING(X) UESCAPE STRING(E). { A = build_unicode_string(p, X, &E); }

%type option {Setting}
option(A) ::= string(K) EQ string(V). { A = build_setting(K, V); }

%type options {Settings}
options(A) ::= option(X).                  { A = (Settings){0}; build_option(p, &A, X); }
options(A) ::= options(A) COMMA option(X). { build_option(p, &A, X); }

with_options ::= .
with_options ::= WITH LP RP.
with_options ::= WITH LP options(X) RP. { p->statement->options = X; }

//// Statements that run a job

command ::= job.
command ::= explain job. { p->statement->explain = true; }

explain ::= EXPLAIN.
explain ::= EXPLAIN PLAN FOR.
explain ::= EXPLAIN explain_details.
explain_details ::= EXPLAIN_DETAIL(X).                       { build_explain_detail(p, X); }
explain_details ::= explain_details COMMA EXPLAIN_DETAIL(X). { build_explain_detail(p, X); }

job ::= query(X). { p->statement->kind = STATEMENT_QUERY; p->statement->query = X; }
job ::= EXECUTE query(X). { p->statement->kind = STATEMENT_QUERY; p->statement->query = X; }
job ::= insert.
job ::= EXECUTE insert.
job ::= STATEMENT SET BEGIN inserts END.
job ::= EXECUTE STATEMENT SET BEGIN inserts END.
job ::= BEGIN STATEMENT SET SEMI inserts END.
job ::= BEGIN STATEMENT SET SEMI END. { build_no_effect(p, "the statement set is empty"); }

inserts ::= insert_list.
inserts ::= insert_list SEMI.
insert_list ::= insert.
insert_list ::= insert_list SEMI insert.

insert ::= INSERT(I) INTO path(T) hints(H) partition(P) query(Q). {
    build_insert(p, (AstInsert){SPAN(I.span, Q->span), T, H, {0}, Q, P});
}
insert ::= INSERT(I) INTO path(T) hints(H) partition(P) name_list(C) query(Q). {
    build_insert(p, (AstInsert){SPAN(I.span, Q->span), T, H, C, Q, P});
}
insert ::= INSERT OVERWRITE(X). { refuse(p, X.span, "INSERT OVERWRITE"); }

%type partition {AstSelectItems}
partition(A) ::= .                                    { A = (AstSelectItems){0}; }
partition(A) ::= PARTITION LP partition_values(X) RP. { A = X; }

%type partition_values {AstSelectItems}
partition_values(A) ::= name(N) EQ value(X). {
    A = (AstSelectItems){0};
    ARRAY_PUSH(p->arena, &A, (AstSelectItem){X, N});
}
partition_values(A) ::= partition_values(A) COMMA name(N) EQ value(X). {
    ARRAY_PUSH(p->arena, &A, (AstSelectItem){X, N});
}

//// CREATE and DROP

command ::= CREATE temporary TABLE if_not_exists path(N) table_body comment distribution partitions
            with_options table_source. {
    build_object(p, STATEMENT_CREATE, OBJECT_TABLE, N);
}
command ::= CREATE temporary VIEW if_not_exists path(N) opt_name_list(C) comment AS query(Q). {
    build_view(p, N, C, Q);
}
command ::= CREATE DATABASE if_not_exists path(N) comment with_options database_source. {
    build_object(p, STATEMENT_CREATE, OBJECT_DATABASE, N);
}
command ::= CREATE CATALOG if_not_exists path(N) comment with_options. {
    build_object(p, STATEMENT_CREATE, OBJECT_CATALOG, N);
}
command ::= CREATE temporary system FUNCTION if_not_exists path(N) AS string(C) language using_jars
            with_options. {
    build_object(p, STATEMENT_CREATE, OBJECT_FUNCTION, N);
    p->statement->text = C.text;
}
command ::= CREATE(X) OR REPLACE(Y).     { refuse(p, SPAN(X.span, Y.span), "CREATE OR REPLACE"); }
command ::= CREATE(X) temporary OTHER_OBJECT(Y). { refuse_words(p, X, Y); }
command ::= DROP(X) temporary OTHER_OBJECT(Y).   { refuse_words(p, X, Y); }

temporary ::= .
temporary ::= TEMPORARY. { p->statement->temporary = true; }
if_not_exists ::= .
if_not_exists ::= IF NOT EXISTS. { p->statement->conditional = true; }
if_exists ::= .
if_exists ::= IF EXISTS. { p->statement->conditional = true; }
comment ::= .
comment ::= COMMENT string(X). { p->statement->comment = X.text; }
system ::= .
system ::= SYSTEM.
language ::= .
language ::= LANGUAGE ID.
using_jars ::= .
using_jars ::= USING jars.
jars ::= ID string.
jars ::= jars COMMA ID string.
database_source ::= .
database_source ::= AS(X). { refuse(p, X.span, "CREATE DATABASE AS"); }

table_body ::= .
table_body ::= LP table_elements RP.
table_elements ::= table_element.
table_elements ::= table_elements COMMA table_element.

table_element ::= column.
table_element ::= name(N) AS expr(X) column_comment(C). { build_computed_column(p, N, X, C); }
table_element ::= WATERMARK FOR path(N) AS expr(X).     { build_watermark(p, N, X); }
table_element ::= key(K) name_list(C) enforcement.      { build_primary_key(p, K, C); }

%type column_comment {Str}
column_comment(A) ::= .                  { A = (Str){0}; }
column_comment(A) ::= COMMENT string(X). { A = X.text; }

%type key {Span}
key(A) ::= key_kind(A).
key(A) ::= CONSTRAINT name key_kind(X). { A = X; }

%type key_kind {Span}
key_kind(A) ::= PRIMARY(X) KEY. { A = X.span; }
key_kind(A) ::= UNIQUE(X).      { refuse(p, X.span, "a UNIQUE constraint"); A = X.span; }

enforcement ::= . [LOWEST] { p->key_is_enforced = true; }
enforcement ::= NOT ENFORCED.
enforcement ::= ENFORCED(X). { refuse(p, X.span, "an ENFORCED key"); }

%type column {TableColumn *}
column(A) ::= name(N) bare_type(T).        { A = build_column(p, N, T); }
column(A) ::= column(A) NULL.              { A->type.not_null = false; }
column(A) ::= column(A) NOT NULL.          { A->type.not_null = true; }
column(A) ::= column(A) COMMENT string(X). { A->comment = X.text; }
column(A) ::= column(A) metadata_key(K) virtual(V). { build_metadata(A, K, V); }
column(A) ::= column(A) key(K) enforcement.         { build_column_key(p, K, A); }
column(A) ::= column(A) DEFAULT(X).                { refuse(p, X.span, "a column's DEFAULT"); }

%type metadata_key {Str}
metadata_key(A) ::= METADATA.                { A = (Str){0}; }
metadata_key(A) ::= METADATA FROM string(X). { A = X.text; }

%type virtual {bool}
virtual(A) ::= .        { A = false; }
virtual(A) ::= VIRTUAL. { A = true; }

distribution ::= .
distribution ::= DISTRIBUTED(X). { refuse(p, X.span, "DISTRIBUTED"); }
partitions ::= .
partitions ::= PARTITIONED BY name_list(X). { p->statement->table.partition_keys = X; }

table_source ::= .
table_source ::= LIKE path(X).                    { p->statement->table.like = X; }
table_source ::= LIKE path(X) LP like_options RP. { p->statement->table.like = X; }
table_source ::= AS(X).                           { refuse(p, X.span, "CREATE TABLE AS"); }

like_options ::= like_option.
like_options ::= like_options like_option.
like_options ::= like_options COMMA like_option.
like_option ::= INCLUDING ID|ALL(X).   { build_like_option(p, LIKE_INCLUDING, X); }
like_option ::= EXCLUDING ID|ALL(X).   { build_like_option(p, LIKE_EXCLUDING, X); }
like_option ::= OVERWRITING ID|ALL(X). { build_like_option(p, LIKE_OVERWRITING, X); }

command ::= DROP temporary TABLE if_exists path(N). {
    build_object(p, STATEMENT_DROP, OBJECT_TABLE, N);
}
command ::= DROP temporary VIEW if_exists path(N). {
    build_object(p, STATEMENT_DROP, OBJECT_VIEW, N);
}
command ::= DROP temporary system FUNCTION if_exists path(N). {
    build_object(p, STATEMENT_DROP, OBJECT_FUNCTION, N);
}
command ::= DROP DATABASE if_exists path(N) cascade. {
    build_object(p, STATEMENT_DROP, OBJECT_DATABASE, N);
}
command ::= DROP CATALOG if_exists path(N). { build_object(p, STATEMENT_DROP, OBJECT_CATALOG, N); }

cascade ::= .
cascade ::= RESTRICT.
cascade ::= CASCADE. { p->statement->cascade = true; }

//// Statements about the session

command ::= USE path(N).         { build_object(p, STATEMENT_USE, OBJECT_DATABASE, N); }
command ::= USE CATALOG path(N). { build_object(p, STATEMENT_USE, OBJECT_CATALOG, N); }

command ::= SET.                           { p->statement->kind = STATEMENT_SET; }
command ::= SET option(X).                 { build_set(p, STATEMENT_SET, X); }
command ::= SET bare_text(K) EQ string(V).    { build_set(p, STATEMENT_SET, build_setting(K, V)); }
command ::= SET bare_text(K) EQ bare_text(V). { build_set(p, STATEMENT_SET, build_setting(K, V)); }
command ::= RESET.                         { p->statement->kind = STATEMENT_RESET; }
command ::= RESET string(K).    { build_set(p, STATEMENT_RESET, (Setting){K.text, {0}, K.span}); }
command ::= RESET bare_text(K). { build_set(p, STATEMENT_RESET, (Setting){K.text, {0}, K.span}); }

%type bare_text {AstName}
bare_text(A) ::= BARE_TEXT(X). { A = (AstName){str_copy(p->arena, X.text), X.span}; }

command ::= SHOW CATALOGS filter. {
    build_object(p, STATEMENT_SHOW, OBJECT_CATALOG, (AstNames){0});
}
command ::= SHOW DATABASES scope(N) filter. { build_object(p, STATEMENT_SHOW, OBJECT_DATABASE, N); }
command ::= SHOW TABLES scope(N) filter.    { build_object(p, STATEMENT_SHOW, OBJECT_TABLE, N); }
command ::= SHOW VIEWS scope(N) filter.     { build_object(p, STATEMENT_SHOW, OBJECT_VIEW, N); }
command ::= SHOW user FUNCTIONS scope(N) filter. {
    build_object(p, STATEMENT_SHOW, OBJECT_FUNCTION, N);
}
command ::= SHOW CURRENT CATALOG. {
    build_object(p, STATEMENT_SHOW_CURRENT, OBJECT_CATALOG, (AstNames){0});
}
command ::= SHOW CURRENT DATABASE. {
    build_object(p, STATEMENT_SHOW_CURRENT, OBJECT_DATABASE, (AstNames){0});
}
command ::= SHOW CREATE TABLE path(N). { build_object(p, STATEMENT_SHOW_CREATE, OBJECT_TABLE, N); }
command ::= SHOW CREATE VIEW path(N).  { build_object(p, STATEMENT_SHOW_CREATE, OBJECT_VIEW, N); }
command ::= SHOW CREATE CATALOG(X).    { refuse(p, X.span, "SHOW CREATE CATALOG"); }
command ::= SHOW COLUMNS FROM|IN path(N) filter. {
    build_object(p, STATEMENT_DESCRIBE, OBJECT_TABLE, N);
}
command ::= SHOW JOBS.     { p->statement->kind = STATEMENT_SHOW_JOBS; }
command ::= SHOW(X) OTHER_OBJECT|MODULES|FULL(Y). { refuse_words(p, X, Y); }

user ::= .
user ::= USER. { p->statement->user_only = true; }

%type scope {AstNames}
scope(A) ::= .                { A = (AstNames){0}; }
scope(A) ::= FROM|IN path(X). { A = X; }

filter ::= .
filter ::= not(N) LIKE string(X).  { p->statement->filter = (NameFilter){X.text, N, false}; }
filter ::= not(N) ILIKE string(X). { p->statement->filter = (NameFilter){X.text, N, true}; }

command ::= DESCRIBE extended path(N). { build_object(p, STATEMENT_DESCRIBE, OBJECT_TABLE, N); }
command ::= DESCRIBE(X) CATALOG|DATABASE|FUNCTION|JOB(Y) ID|STRING. { refuse_words(p, X, Y); }
command ::= DESCRIBE CATALOG|DATABASE|FUNCTION|JOB(X). {
    AstNames name = {0};
    ARRAY_PUSH(p->arena, &name, build_name(p, X));
    build_object(p, STATEMENT_DESCRIBE, OBJECT_TABLE, name);
}
extended ::= .
extended ::= EXTENDED.
extended ::= TABLE.

command ::= STOP JOB string(X) stop_options. {
    p->statement->kind = STATEMENT_STOP_JOB;
    p->statement->text = X.text;
}
stop_options ::= .
stop_options ::= stop_options WITH SAVEPOINT. { p->statement->with_savepoint = true; }
stop_options ::= stop_options WITH DRAIN.     { p->statement->with_drain = true; }

command ::= ADD JAR string. {
    build_no_effect(p, "ADD JAR has no effect: Millrace runs no Java");
}
command ::= REMOVE JAR string. {
    build_no_effect(p, "REMOVE JAR has no effect: Millrace runs no Java");
}
command ::= LOAD MODULE name with_options. {
    build_no_effect(p, "LOAD MODULE has no effect: Millrace has only its built-in functions");
}
command ::= UNLOAD MODULE name. {
    build_no_effect(p, "UNLOAD MODULE has no effect: Millrace has only its built-in functions");
}
command ::= USE MODULES names. {
    build_no_effect(p, "USE MODULES has no effect: Millrace has only its built-in functions");
}

command ::= HELP.  { p->statement->kind = STATEMENT_HELP; }
command ::= CLEAR. { p->statement->kind = STATEMENT_CLEAR; }
command ::= QUIT.  { p->statement->kind = STATEMENT_QUIT; }

command ::= ALTER|ANALYZE|COMPILE|REPLACE|TRUNCATE(X) ID|TABLE|VIEW(Y). { refuse_words(p, X, Y); }
command ::= EXECUTE(X) PLAN(Y).          { refuse_words(p, X, Y); }
command ::= CALL|DELETE|MERGE|UPDATE(X). { refuse_word(p, X); }

//// Queries

%type query {AstQuery *}
query(A) ::= open_query(A).
query(A) ::= closed_query(A).

// A query in parentheses is kept apart, so that ((SELECT 1)) has one reading.
%type closed_query {AstQuery *}
closed_query(A) ::= LP(L) open_query(X) RP(R).   { A = X; A->span = SPAN(L.span, R.span); }
closed_query(A) ::= LP(L) closed_query(X) RP(R). { A = X; A->span = SPAN(L.span, R.span); }

%type open_query {AstQuery *}
open_query(A) ::= open_body(A).
open_query(A) ::= WITH(W) common_tables(T) open_body(X).    { A = build_with(p, W.span, T, X); }
open_query(A) ::= WITH(W) common_tables(T) closed_query(X). { A = build_with(p, W.span, T, X); }

%type open_body {AstQuery *}
open_body(A) ::= simple_query(A).
open_body(A) ::= body(X) UNION ALL branch(Y). { A = build_union_all(p, X, Y); }
open_body(A) ::= body(A) UNION(X) opt_distinct branch. { refuse(p, X.span, "UNION without ALL"); }
open_body(A) ::= body(A) INTERSECT|EXCEPT|LIMIT|OFFSET|FETCH|QUALIFY|WINDOW(X). {
    refuse_word(p, X);
}
open_body(A) ::= body(A) ORDER(X) BY(Y). { refuse_words(p, X, Y); }

opt_distinct ::= .
opt_distinct ::= DISTINCT.

%type body {AstQuery *}
body(A) ::= open_body(A).
body(A) ::= closed_query(A).

%type branch {AstQuery *}
branch(A) ::= simple_query(A).
branch(A) ::= closed_query(A).

%type common_tables {AstCommonTables}
common_tables(A) ::= common_table(X). { A = (AstCommonTables){0}; ARRAY_PUSH(p->arena, &A, X); }
common_tables(A) ::= common_tables(A) COMMA common_table(X). { ARRAY_PUSH(p->arena, &A, X); }

%type common_table {AstCommonTable}
common_table(A) ::= name(N) opt_name_list(C) AS closed_query(Q). { A = (AstCommonTable){N, C, Q}; }
common_table(A) ::= RECURSIVE(X). { refuse(p, X.span, "WITH RECURSIVE"); A = (AstCommonTable){0}; }

%type simple_query {AstQuery *}
simple_query(A) ::= VALUES(V) exprs(X). { A = build_values(p, V.span, X); }
simple_query(A) ::= TABLE(T) path(X).   { A = build_whole_table(p, T.span, X); }
simple_query(A) ::= SELECT(S) hints(H) distinct(D) select_items(I) from(F) where(W) group_by(G)
                    having(V). {
    A = build_select(p, (AstQuery){.span = S.span, .hints = H, .distinct = D, .items = I, .from = F,
                                   .where = W, .having = V}, G);
}

%type distinct {bool}
distinct(A) ::= .         { A = false; }
distinct(A) ::= ALL.      { A = false; }
distinct(A) ::= DISTINCT. { A = true; }

%type select_items {AstSelectItems}
select_items(A) ::= select_item(X). { A = (AstSelectItems){0}; ARRAY_PUSH(p->arena, &A, X); }
select_items(A) ::= select_items(A) COMMA select_item(X). { ARRAY_PUSH(p->arena, &A, X); }

%type select_item {AstSelectItem}
select_item(A) ::= star(X).             { A = (AstSelectItem){X}; }
select_item(A) ::= expr(X).             { A = (AstSelectItem){X}; }
select_item(A) ::= expr(X) alias(N).    { A = (AstSelectItem){X, N}; }

%type alias {AstName}
alias(A) ::= name(A).
alias(A) ::= AS name(X). { A = X; }

%type star {AstExpr *}
star(A) ::= STAR(S).             { A = build_star(p, (AstNames){0}, S.span); }
star(A) ::= path(X) DOT STAR(S). { A = build_star(p, X, S.span); }

%type where {AstExpr *}
where(A) ::= .              { A = NULL; }
where(A) ::= WHERE expr(X). { A = X; }

%type having {AstExpr *}
having(A) ::= .               { A = NULL; }
having(A) ::= HAVING expr(X). { A = X; }

%type group_by {Grouping}
group_by(A) ::= .                   { A = (Grouping){0}; }
group_by(A) ::= GROUP BY LP RP.     { A = (Grouping){.given = true}; }
group_by(A) ::= GROUP BY exprs(X).  { A = (Grouping){true, X}; }

%type from {AstFrom *}
from(A) ::= .               { A = NULL; }
from(A) ::= FROM tables(X). { A = X; }

// As in Flink, a comma binds as tightly as JOIN.
%type tables {AstFrom *}
tables(A) ::= table(A).
tables(A) ::= join(A).

%type join {AstFrom *}
join(A) ::= tables(L) COMMA table(R).      { A = build_join(p, JOIN_CROSS, L, R, NULL, NULL); }
join(A) ::= tables(L) CROSS JOIN table(R). { A = build_join(p, JOIN_CROSS, L, R, NULL, NULL); }
join(A) ::= tables(L) join_kind(K) table(R) ON expr(X). { A = build_join(p, K, L, R, X, NULL); }
join(A) ::= tables(L) join_kind(K) table(R) USING name_list(X). {
    A = build_join(p, K, L, R, NULL, &X);
}
join(A) ::= tables(A) NATURAL(X).          { refuse(p, X.span, "NATURAL JOIN"); }
join(A) ::= tables(A) CROSS(X) APPLY(Y). { refuse_words(p, X, Y); }
join(A) ::= tables(A) OUTER(X) APPLY(Y). { refuse_words(p, X, Y); }

%type join_kind {JoinKind}
join_kind(A) ::= JOIN.             { A = JOIN_INNER; }
join_kind(A) ::= INNER JOIN.       { A = JOIN_INNER; }
join_kind(A) ::= LEFT outer JOIN.  { A = JOIN_LEFT; }
join_kind(A) ::= RIGHT outer JOIN. { A = JOIN_RIGHT; }
join_kind(A) ::= FULL outer JOIN.  { A = JOIN_FULL; }
outer ::= .
outer ::= OUTER.

%type table {AstFrom *}
table(A) ::= relation(A).
table(A) ::= relation(A) alias(N) opt_name_list(C). { build_table_alias(p, A, N, C); }
table(A) ::= LP join(X) RP. { A = X; }
table(A) ::= table(A) MATCH_RECOGNIZE|TABLESAMPLE|PIVOT(X). { refuse_word(p, X); }

%type relation {AstFrom *}
relation(A) ::= path(N) hints(H). { A = build_named_table(p, N, H, NULL); }
relation(A) ::= path(N) hints(H) FOR SYSTEM_TIME AS OF value(X). {
    A = build_named_table(p, N, H, X);
}
relation(A) ::= closed_query(X).     { A = build_derived_table(p, X); }
relation(A) ::= path(N) LP.          { A = build_table_function(p, N); }
relation(A) ::= TABLE LP path(N) LP. { A = build_table_function(p, N); }
relation(A) ::= LATERAL(X).          { refuse_word(p, X); A = ARENA_NEW(p->arena, AstFrom); }

%type hints {AstHints}
hints(A) ::= .                                 { A = (AstHints){0}; }
hints(A) ::= HINT_OPEN hint_list(X) HINT_CLOSE. { A = X; }

%type hint_list {AstHints}
hint_list(A) ::= hint(X).                    { A = (AstHints){0}; ARRAY_PUSH(p->arena, &A, X); }
hint_list(A) ::= hint_list(A) COMMA hint(X). { ARRAY_PUSH(p->arena, &A, X); }

%type hint {AstHint}
hint(A) ::= ID(N).                       { A = build_hint(p, N); }
hint(A) ::= ID(N) LP RP.                 { A = build_hint(p, N); }
hint(A) ::= ID(N) LP hint_words(X) RP.   { A = build_hint(p, N); A.arguments = X; }
hint(A) ::= ID(N) LP hint_options(X) RP. { A = build_hint(p, N); A.options = X; }

%type hint_word {AstName}
hint_word(A) ::= name(A).
hint_word(A) ::= string(A).
hint_word(A) ::= NUMBER(X). { A = build_name(p, X); }

%type hint_words {AstNames}
hint_words(A) ::= hint_word(X). { A = (AstNames){0}; ARRAY_PUSH(p->arena, &A, X); }
hint_words(A) ::= hint_words(A) COMMA hint_word(X). { ARRAY_PUSH(p->arena, &A, X); }

%type hint_options {Settings}
hint_options(A) ::= hint_word(K) EQ string(V). {
    A = (Settings){0};
    build_option(p, &A, build_setting(K, V));
}
hint_options(A) ::= hint_options(A) COMMA hint_word(K) EQ string(V). {
    build_option(p, &A, build_setting(K, V));
}

//// Expressions: an expr may be a condition, a value is arithmetic, a primary has no operator

%type exprs {AstExprs}
exprs(A) ::= expr(X).                { A = (AstExprs){0}; ARRAY_PUSH(p->arena, &A, X); }
exprs(A) ::= exprs(A) COMMA expr(X). { ARRAY_PUSH(p->arena, &A, X); }

%type opt_exprs {AstExprs}
opt_exprs(A) ::= . { A = (AstExprs){0}; }
opt_exprs(A) ::= exprs(A).

%type not {bool}
not(A) ::= .    { A = false; }
not(A) ::= NOT. { A = true; }

%type expr {AstExpr *}
expr(A) ::= value(A).
expr(A) ::= expr(X) OR expr(Y).  { A = build_chain(p, "OR", X, Y); }
expr(A) ::= expr(X) AND expr(Y). { A = build_chain(p, "AND", X, Y); }
expr(A) ::= NOT(N) expr(X).      { A = build_call(p, SPAN(N.span, X->span), "NOT", ARGS(X)); }
expr(A) ::= expr(X) EQ|NE|LT|LE|GT|GE(O) expr(Y). { A = build_operator(p, O, X, Y); }
expr(A) ::= expr(X) IS not(N) DISTINCT FROM value(Y). {
    A = build_test(p, N, "IS DISTINCT FROM", ARGS(X, Y), Y->span);
}
expr(A) ::= expr(X) IS not(N) NULL|UNKNOWN(E). { A = build_test(p, N, "IS NULL", ARGS(X), E.span); }
expr(A) ::= expr(X) IS not(N) TRUE(E).  { A = build_test(p, N, "IS TRUE", ARGS(X), E.span); }
expr(A) ::= expr(X) IS not(N) FALSE(E). { A = build_test(p, N, "IS FALSE", ARGS(X), E.span); }
expr(A) ::= expr(X) IS not(N) JSON(E). [LOWEST] {
    A = build_test(p, N, "IS JSON", ARGS(X, SYMBOL(E, "VALUE")), E.span);
}
expr(A) ::= expr(X) IS not(N) JSON VALUE|OBJECT|ARRAY|SCALAR(E). {
    A = build_test(p, N, "IS JSON", ARGS(X, build_keyword(p, E)), E.span);
}
expr(A) ::= value(X) not(N) between(B) value(L) AND value(H). {
    A = build_test(p, N, B, ARGS(X, L, H), H->span);
}
expr(A) ::= value(X) not(N) like(L) value(Y). [LOWEST] {
    A = build_test(p, N, L, ARGS(X, Y), Y->span);
}
expr(A) ::= value(X) not(N) like(L) value(Y) ESCAPE value(E). {
    A = build_test(p, N, L, ARGS(X, Y, E), E->span);
}
expr(A) ::= value(X) not(N) IN LP exprs(L) RP(E). {
    A = build_test(p, N, "IN", build_prepend(p, X, L), E.span);
}
expr(A) ::= value(X) not(N) IN closed_query(Q). {
    A = build_test(p, N, "IN", ARGS(X, build_subquery(p, Q)), Q->span);
}
expr(A) ::= value(X) OVERLAPS value(Y). { A = build_overlaps(p, X, Y); }
expr(A) ::= value(A) not ILIKE(X).      { refuse_word(p, X); }
expr(A) ::= expr(A) EQ|NE|LT|LE|GT|GE ALL|SOME(X). {
    refuse(p, X.span, "a comparison with ALL, ANY or SOME");
}

%type between {const char *}
between(A) ::= BETWEEN.            { A = "BETWEEN"; }
between(A) ::= BETWEEN ASYMMETRIC. { A = "BETWEEN"; }
between(A) ::= BETWEEN SYMMETRIC.  { A = "BETWEEN SYMMETRIC"; }

%type like {const char *}
like(A) ::= LIKE.       { A = "LIKE"; }
like(A) ::= SIMILAR TO. { A = "SIMILAR TO"; }

%type value {AstExpr *}
value(A) ::= primary(A).
value(A) ::= value(X) PLUS|MINUS(O) value(Y).                { A = build_operator(p, O, X, Y); }
value(A) ::= value(X) STAR|SLASH|PERCENT|CONCAT(O) value(Y). { A = build_operator(p, O, X, Y); }
value(A) ::= PLUS|MINUS(O) value(X). [UNARY]                 { A = build_sign(p, O, X); }

%type primary {AstExpr *}
primary(A) ::= path(X). { A = build_column_reference(p, X); }
primary(A) ::= literal(A).
primary(A) ::= closed(A).
primary(A) ::= closed_query(X). [LOWEST] { A = build_subquery(p, X); }
primary(A) ::= NILADIC(F). { A = build_named_call(p, F, (AstExprs){0}, F.span); }
primary(A) ::= EXISTS(E) closed_query(X). {
    A = build_call(p, SPAN(E.span, X->span), "EXISTS", ARGS(build_subquery(p, X)));
}
primary(A) ::= CASE(C) whens(W) else(X) END(E). {
    A = build_case(p, SPAN(C.span, E.span), NULL, W, X);
}
primary(A) ::= CASE(C) expr(S) whens(W) else(X) END(E). {
    A = build_case(p, SPAN(C.span, E.span), S, W, X);
}
primary(A) ::= call(A) FILTER LP WHERE expr(X) RP(E). { build_filter(p, A, X, E.span); }
primary(A) ::= primary(A) OVER(X).              { refuse_word(p, X); }
primary(A) ::= call(A) WITHIN(X) GROUP(Y).      { refuse_words(p, X, Y); }
primary(A) ::= primary(A) IGNORE(X) ID(Y).      { refuse_words(p, X, Y); }
primary(A) ::= GROUPING(X) ID(Y). {
    refuse_words(p, X, Y);
    A = build_null(p, X.span);
}
primary(A) ::= GROUPING(X) LP.                  { refuse_word(p, X); A = build_null(p, X.span); }

%type whens {Whens}
whens(A) ::= WHEN exprs(X) THEN expr(Y). { A = (Whens){0}; ARRAY_PUSH(p->arena, &A, (When){X, Y}); }
whens(A) ::= whens(A) WHEN exprs(X) THEN expr(Y). { ARRAY_PUSH(p->arena, &A, (When){X, Y}); }

%type else {AstExpr *}
else(A) ::= .             { A = NULL; }
else(A) ::= ELSE expr(X). { A = X; }

%type literal {AstExpr *}
literal(A) ::= text(A).
literal(A) ::= NULL(X).              { A = build_null(p, X.span); }
literal(A) ::= TRUE|FALSE(X).        { A = build_boolean(p, X); }
literal(A) ::= UNKNOWN(X).           { A = build_unknown(p, X.span); }
literal(A) ::= NUMBER(X).            { A = build_number(p, X); }
literal(A) ::= BYTES(X).             { A = build_bytes(p, X); }
literal(A) ::= TIME(T) string(X).     { A = build_temporal(p, T, X); }
literal(A) ::= TEMPORAL(T) string(X). { A = build_temporal(p, T, X); }
literal(A) ::= TEMPORAL(X) WITH. {
    refuse(p, X.span, "a literal WITH LOCAL TIME ZONE");
    A = build_null(p, X.span);
}
literal(A) ::= INTERVAL(I) amount(X) units(U). { A = build_interval(p, I.span, X, U); }

%type text {AstExpr *}
text(A) ::= string(X).         { A = build_text(p, X); }
text(A) ::= text(A) STRING(X). { build_continued_text(p, A, X); }

%type amount {AstExpr *}
amount(A) ::= string(X).               { A = build_text(p, X); }
amount(A) ::= NUMBER(X).               { A = build_number(p, X); }
amount(A) ::= path(X).                 { A = build_column_reference(p, X); }
amount(A) ::= LP expr(X) RP.           { A = X; }
amount(A) ::= PLUS|MINUS(O) amount(X). { A = build_sign(p, O, X); }

%type units {AstExprs}
units(A) ::= sized_unit(X). [LOWEST]         { A = ARGS(X); }
units(A) ::= sized_unit(X) TO sized_unit(Y). { A = ARGS(X, Y); }

%type sized_unit {AstExpr *}
sized_unit(A) ::= unit(A).
sized_unit(A) ::= unit(A) LP NUMBER RP(E).              { A->span.end = E.span.end; }
sized_unit(A) ::= unit(A) LP NUMBER COMMA NUMBER RP(E). { A->span.end = E.span.end; }

%type unit {AstExpr *}
unit(A) ::= ID(X). { A = build_unit(p, X); }

// What ends in a bracket, and so may be followed by a field's name or an index.
%type closed {AstExpr *}
closed(A) ::= call(A).
closed(A) ::= LP(L) expr(X) RP(R). {
    A = X;
    A->span = SPAN(L.span, R.span);
    A->parenthesized = true;
}
closed(A) ::= LP(L) expr(X) COMMA exprs(Y) RP(R). {
    A = build_call(p, SPAN(L.span, R.span), "ROW", build_prepend(p, X, Y));
}
closed(A) ::= ROW(F) LP opt_exprs(X) RP(E).       { A = build_named_call(p, F, X, E.span); }
closed(A) ::= ARRAY|MAP(F) LB opt_exprs(X) RB(E). { A = build_named_call(p, F, X, E.span); }
closed(A) ::= closed(X) DOT name(N).              { A = build_field(p, X, N); }
closed(A) ::= closed(X) LB expr(I) RB(E). {
    A = build_call(p, SPAN(X->span, E.span), "ITEM", ARGS(X, I));
}
closed(A) ::= path(X) LB expr(I) RB(E). {
    AstExpr *column = build_column_reference(p, X);
    A = build_call(p, SPAN(column->span, E.span), "ITEM", ARGS(column, I));
}

%type call {AstExpr *}
call(A) ::= path(F) LP RP(E). {
    A = build_function(p, F, false, (AstExprs){0}, E.span);
}
call(A) ::= path(F) LP distinct(D) exprs(X) RP(E). { A = build_function(p, F, D, X, E.span); }
call(A) ::= path(F) LP distinct(D) star(X) RP(E).  { A = build_function(p, F, D, ARGS(X), E.span); }
call(A) ::= path LP distinct exprs ARROW(X). {
    refuse(p, X.span, "naming an argument with =>");
    A = build_null(p, X.span);
}
call(A) ::= path LP distinct exprs ORDER(X). {
    refuse(p, X.span, "ORDER BY in a call");
    A = build_null(p, X.span);
}

call(A) ::= NILADIC(F) LP opt_exprs(X) RP(E).    { A = build_named_call(p, F, X, E.span); }
call(A) ::= LEFT|RIGHT(F) LP opt_exprs(X) RP(E). { A = build_named_call(p, F, X, E.span); }
call(A) ::= CAST(F) LP expr(X) AS type(T) RP(E).         { A = build_cast(p, F, X, T, E.span); }
call(A) ::= EXTRACT(F) LP unit(U) FROM expr(X) RP(E). {
    A = build_named_call(p, F, ARGS(U, X), E.span);
}
call(A) ::= FLOOR(F) LP exprs(X) RP(E).               { A = build_named_call(p, F, X, E.span); }
call(A) ::= FLOOR(F) LP expr(X) TO unit(U) RP(E). {
    A = build_named_call(p, F, ARGS(X, U), E.span);
}
call(A) ::= TIMESTAMPADD(F) LP unit(U) COMMA exprs(X) RP(E). {
    A = build_named_call(p, F, build_prepend(p, U, X), E.span);
}
call(A) ::= SUBSTRING(F) LP exprs(X) RP(E).             { A = build_named_call(p, F, X, E.span); }
call(A) ::= SUBSTRING(F) LP expr(X) from_for(R) RP(E). {
    A = build_named_call(p, F, build_prepend(p, X, R), E.span);
}
call(A) ::= OVERLAY(F) LP expr(X) PLACING expr(Y) from_for(R) RP(E). {
    A = build_named_call(p, F, build_prepend(p, X, build_prepend(p, Y, R)), E.span);
}
call(A) ::= POSITION(F) LP value(X) IN expr(Y) RP(E). {
    A = build_named_call(p, F, ARGS(X, Y), E.span);
}
call(A) ::= POSITION(F) LP value(X) IN expr(Y) FROM expr(Z) RP(E). {
    A = build_named_call(p, F, ARGS(X, Y, Z), E.span);
}
call(A) ::= TRIM(F) LP expr(X) RP(E). {
    A = build_trim(p, F, NULL, NULL, X, E.span);
}
call(A) ::= TRIM(F) LP trim_characters(C) expr(X) RP(E). {
    A = build_trim(p, F, NULL, C, X, E.span);
}
call(A) ::= TRIM(F) LP side(S) expr(X) RP(E). {
    A = build_trim(p, F, S, NULL, X, E.span);
}
call(A) ::= TRIM(F) LP side(S) trim_characters(C) expr(X) RP(E). {
    A = build_trim(p, F, S, C, X, E.span);
}

%type from_for {AstExprs}
from_for(A) ::= FROM expr(X).             { A = ARGS(X); }
from_for(A) ::= FROM expr(X) FOR expr(Y). { A = ARGS(X, Y); }

%type side {AstExpr *}
side(A) ::= BOTH|LEADING|TRAILING(X). { A = build_keyword(p, X); }

%type trim_characters {AstExpr *}
trim_characters(A) ::= FROM.         { A = NULL; }
trim_characters(A) ::= expr(A) FROM.

//// JSON functions

call(A) ::= JSON_EXISTS(F) LP expr(X) COMMA expr(P) RP(E). {
    A = build_named_call(p, F, ARGS(X, P, SYMBOL(E, "FALSE")), E.span);
}
call(A) ::= JSON_EXISTS(F) LP expr(X) COMMA expr(P) TRUE|FALSE|UNKNOWN|ERROR(B) ON ERROR RP(E). {
    A = build_named_call(p, F, ARGS(X, P, build_keyword(p, B)), E.span);
}
call(A) ::= JSON_VALUE(F) LP expr(X) COMMA expr(P) returning(T) fallbacks(B) RP(E). {
    A = build_json_value(p, F, ARGS(X, P), T, B, E.span);
}
call(A) ::= JSON_QUERY(F) LP expr(X) COMMA expr(P) returning(T) wrapper(W) fallbacks(B) RP(E). {
    A = build_json_query(p, F, ARGS(X, P, build_symbol(p, E.span, W)), T, B, E.span);
}

%type returning {Type}
returning(A) ::= .                       { A = type_of(TYPE_NULL); }
returning(A) ::= RETURNING simple_type(X). { A = X; }

%type wrapper {const char *}
wrapper(A) ::= .                                 { A = "WITHOUT"; }
wrapper(A) ::= WITHOUT array WRAPPER.            { A = "WITHOUT"; }
wrapper(A) ::= WITH array WRAPPER.               { A = "UNCONDITIONAL"; }
wrapper(A) ::= WITH UNCONDITIONAL array WRAPPER. { A = "UNCONDITIONAL"; }
wrapper(A) ::= WITH CONDITIONAL array WRAPPER.   { A = "CONDITIONAL"; }
array ::= .
array ::= ARRAY.

%type fallbacks {JsonFallbacks}
fallbacks(A) ::= .                                  { A = (JsonFallbacks){0}; }
fallbacks(A) ::= fallbacks(A) fallback(X) ON EMPTY. { A.on_empty = X; }
fallbacks(A) ::= fallbacks(A) fallback(X) ON ERROR. { A.on_error = X; }

%type fallback {JsonFallback}
fallback(A) ::= NULL|ERROR(X).       { A = (JsonFallback){build_keyword(p, X)}; }
fallback(A) ::= DEFAULT(D) expr(X).  { A = (JsonFallback){build_keyword(p, D), X}; }
fallback(A) ::= EMPTY(X) ARRAY.      { A = (JsonFallback){SYMBOL(X, "EMPTY ARRAY")}; }
fallback(A) ::= EMPTY(X) OBJECT.     { A = (JsonFallback){SYMBOL(X, "EMPTY OBJECT")}; }

call(A) ::= JSON_OBJECT(F) LP members(X) RP(E). {
    A = build_named_call(p, F, build_prepend(p, SYMBOL(E, "NULL"), X), E.span);
}
call(A) ::= JSON_OBJECT(F) LP members(X) on_null(N) RP(E). {
    A = build_named_call(p, F, build_prepend(p, N, X), E.span);
}
call(A) ::= JSON_OBJECT(F) LP RP(E). {
    A = build_named_call(p, F, ARGS(SYMBOL(E, "NULL")), E.span);
}
call(A) ::= JSON_ARRAY(F) LP opt_exprs(X) RP(E). {
    A = build_named_call(p, F, build_prepend(p, SYMBOL(E, "ABSENT"), X), E.span);
}
call(A) ::= JSON_ARRAY(F) LP exprs(X) on_null(N) RP(E). {
    A = build_named_call(p, F, build_prepend(p, N, X), E.span);
}
call(A) ::= JSON_OBJECT(F) LP on_null(N) RP(E). { A = build_named_call(p, F, ARGS(N), E.span); }
call(A) ::= JSON_ARRAY(F) LP on_null(N) RP(E).  { A = build_named_call(p, F, ARGS(N), E.span); }

%type on_null {AstExpr *}
on_null(A) ::= NULL(X) ON NULL.   { A = build_keyword(p, X); }
on_null(A) ::= ABSENT(X) ON NULL. { A = build_keyword(p, X); }

%type members {AstExprs}
members(A) ::= member_key(K) expr(V). { A = ARGS(K, V); }
members(A) ::= members(A) COMMA member_key(K) expr(V). {
    ARRAY_PUSH(p->arena, &A, K);
    ARRAY_PUSH(p->arena, &A, V);
}

%type member_key {AstExpr *}
member_key(A) ::= value(A) VALUE|COLON|COMMA.
member_key(A) ::= KEY value(X) VALUE. { A = X; }

//// Types

%type type {Type}
type(A) ::= bare_type(A).
type(A) ::= bare_type(A) NULL.
type(A) ::= bare_type(X) NOT NULL. { A = type_not_null(X); }

%type bare_type {Type}
bare_type(A) ::= simple_type(A).
bare_type(A) ::= ID(N) type_sizes(S) zone(Z). { A = build_zoned_type(p, N, S, Z); }
bare_type(A) ::= bare_type(X) ARRAY(E).       { A = build_array_type(p, X, E.span); }

%type simple_type {Type}
simple_type(A) ::= ID(N) type_sizes(S).                      { A = build_type(p, N, NULL, S); }
simple_type(A) ::= ID(N) PRECISION|VARYING(W) type_sizes(S). { A = build_type(p, N, &W, S); }
simple_type(A) ::= OTHER_TYPE(N).                   { refuse_word(p, N); A = type_of(TYPE_NULL); }
simple_type(A) ::= INTERVAL units(U).               { A = build_interval_type(p, U); }
simple_type(A) ::= ARRAY LT type(X) GT(E).          { A = build_array_type(p, X, E.span); }
simple_type(A) ::= MAP LT type(K) COMMA type(V) GT. { A = type_map(p->arena, K, V); }
simple_type(A) ::= ROW LT fields(X) GT.             { A = type_row(X); }
simple_type(A) ::= ROW LP fields(X) RP.             { A = type_row(X); }

%type type_sizes {TypeSizes}
type_sizes(A) ::= .                                { A = (TypeSizes){0}; }
type_sizes(A) ::= LP NUMBER(P) RP.                 { A = build_type_sizes(P, NULL); }
type_sizes(A) ::= LP NUMBER(P) COMMA NUMBER(S) RP. { A = build_type_sizes(P, &S); }

%type zone {bool}
zone(A) ::= WITHOUT TIME ZONE.    { A = false; }
zone(A) ::= WITH LOCAL TIME ZONE. { A = true; }
zone(A) ::= WITH TIME ZONE(X).    { refuse(p, X.span, "the type WITH TIME ZONE"); A = true; }

%type fields {Schema}
fields(A) ::= name(N) type(T) field_comment. { A = (Schema){0}; build_type_field(p, &A, N, T); }
fields(A) ::= fields(A) COMMA name(N) type(T) field_comment. { build_type_field(p, &A, N, T); }
field_comment ::= .
field_comment ::= STRING.
field_comment ::= COMMENT STRING.
