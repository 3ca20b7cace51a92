// statements.y: every statement, down to where a query or an expression starts.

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

insert ::= CREATE temporary TABLE if_not_exists path(N) table_body comment distribution partitions
           with_options AS table_origin. {
    build_create_as(p, OBJECT_TABLE, N);
}
insert ::= CREATE DATABASE if_not_exists path(N) comment with_options AS DATABASE path(S)
           including excluding hints(H). {
    p->statement->copy.source = S;
    p->statement->copy.hints = H;
    build_create_as(p, OBJECT_DATABASE, N);
}

table_origin ::= query(X). { build_create_query(p, X); }
table_origin ::= TABLE path(S) added_columns. { p->statement->copy.source = S; }
table_origin ::= TABLE path(S) HINT_OPEN hint_list(H) HINT_CLOSE opt_added_columns. {
    p->statement->copy.source = S;
    p->statement->copy.hints = H;
}

opt_added_columns ::= .
opt_added_columns ::= added_columns.
added_columns ::= ADD COLUMN added_column.
added_columns ::= ADD COLUMN LP added_column_list RP.
added_column_list ::= added_column.
added_column_list ::= added_column_list COMMA added_column.
added_column ::= name(N) AS expr(X) column_comment(C) column_place(P). {
    build_added_column(p, P, N, X, C);
}

%type column_place {AddedColumn}
column_place(A) ::= .              { A = (AddedColumn){0}; }
column_place(A) ::= FIRST.         { A = (AddedColumn){.comes_first = true}; }
column_place(A) ::= AFTER name(X). { A = (AddedColumn){.after = X}; }

including ::= INCLUDING ALL TABLES.
including ::= INCLUDING TABLE string(X). { p->statement->copy.including = X; }
excluding ::= .
excluding ::= EXCLUDING TABLE string(X). { p->statement->copy.excluding = X; }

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
    build_table(p, N);
}
command ::= CREATE temporary VIEW if_not_exists path(N) opt_name_list(C) comment AS query(Q). {
    build_view(p, N, C, Q);
}
command ::= CREATE DATABASE if_not_exists path(N) comment with_options. {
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

table_body ::= .
table_body ::= LP table_elements RP.
table_body ::= LP names(X) RP. { p->statement->column_aliases = X; }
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
command ::= SHOW CREATE CATALOG path(N). {
    build_object(p, STATEMENT_SHOW_CREATE, OBJECT_CATALOG, N);
}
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

command ::= DESCRIBE|DESC extended path(N). {
    build_object(p, STATEMENT_DESCRIBE, OBJECT_TABLE, N);
}
command ::= DESCRIBE|DESC(X) CATALOG|DATABASE|FUNCTION|JOB(Y) ID|STRING. { refuse_words(p, X, Y); }
command ::= DESCRIBE|DESC CATALOG|DATABASE|FUNCTION|JOB(X). {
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

command ::= HELP topic. { p->statement->kind = STATEMENT_HELP; }
topic ::= .
topic ::= string(X).    { p->statement->text = X.text; }
topic ::= bare_text(X). { p->statement->text = X.text; }

command ::= CLEAR. { p->statement->kind = STATEMENT_CLEAR; }
command ::= QUIT.  { p->statement->kind = STATEMENT_QUIT; }

command ::= ALTER|ANALYZE|COMPILE|REPLACE|TRUNCATE(X) ID|TABLE|VIEW(Y). { refuse_words(p, X, Y); }
command ::= EXECUTE(X) PLAN(Y).          { refuse_words(p, X, Y); }
command ::= CALL|DELETE|MERGE|UPDATE(X). { refuse_word(p, X); }
