// from.y: the FROM clause, and hints.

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
join(A) ::= tables(L) NATURAL join_kind(K) table(R). {
    A = build_join(p, K, L, R, NULL, NULL);
    A->natural = true;
}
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
table(A) ::= table(A) TABLESAMPLE|PIVOT(X). { refuse_word(p, X); }

%type relation {AstFrom *}
relation(A) ::= path(N) hints(H). { A = build_named_table(p, N, H, NULL); }
relation(A) ::= path(N) hints(H) FOR SYSTEM_TIME AS OF value(X). {
    A = build_named_table(p, N, H, X);
}
relation(A) ::= closed_query(X).         { A = build_derived_table(p, X); }
relation(A) ::= LATERAL closed_query(X). { A = build_derived_table(p, X); A->lateral = true; }
relation(A) ::= table_function(A).
relation(A) ::= LATERAL table_function(X). { A = X; A->lateral = true; }

%type table_function {AstFrom *}
table_function(A) ::= table_call(A).
table_function(A) ::= TABLE LP table_call(X) RP. { A = X; }

%type table_call {AstFrom *}
table_call(A) ::= path(N) LP RP.              { A = build_table_function(p, N, (AstArguments){0}); }
table_call(A) ::= path(N) LP arguments(X) RP. { A = build_table_function(p, N, X); }
table_call(A) ::= table_call(A) WITH ORDINALITY. { A->with_ordinality = true; }

%type arguments {AstArguments}
arguments(A) ::= argument(X). { A = (AstArguments){0}; ARRAY_PUSH(p->arena, &A, X); }
arguments(A) ::= arguments(A) COMMA argument(X). { ARRAY_PUSH(p->arena, &A, X); }

%type argument {AstArgument}
argument(A) ::= argument_value(A).
argument(A) ::= name(N) ARROW argument_value(X).   { A = X; A.name = N; }
argument(A) ::= OFFSET(N) ARROW argument_value(X). { A = X; A.name = build_name(p, N); }

%type argument_value {AstArgument}
argument_value(A) ::= expr(X). { A = (AstArgument){.value = X}; }
argument_value(A) ::= expr(X) table_partition(K). { A = (AstArgument){{{0}}, X, K}; }
argument_value(A) ::= table_argument(X). { A = (AstArgument){.value = X}; }
argument_value(A) ::= table_argument(X) table_partition(K). { A = (AstArgument){{{0}}, X, K}; }

%type table_argument {AstExpr *}
table_argument(A) ::= TABLE(T) path(X). { A = build_subquery(p, build_whole_table(p, T.span, X)); }

%type table_partition {AstNames}
table_partition(A) ::= PARTITION BY name(X). { A = (AstNames){0}; ARRAY_PUSH(p->arena, &A, X); }
table_partition(A) ::= PARTITION BY name_list(X). { A = X; }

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
