// expressions.y: an expr may be a condition, a value is arithmetic, a primary has no operator.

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
expr(A) ::= expr(X) EQ|NE|LT|LE|GT|GE(O) ALL|SOME(K) closed_query(Q). {
    A = build_quantified(p, O, K.kind == TK_ALL, X, Q);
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
primary(A) ::= LP(L) expr(X) RP difference_unit(U). { A = build_difference(p, L.span, X, U); }
primary(A) ::= modified_call(A).
primary(A) ::= SEMANTICS(K) call(X). { A = build_named_call(p, K, ARGS(X), X->span); }
primary(A) ::= call(A) WITHIN(X) GROUP(Y). { refuse_words(p, X, Y); }

%type difference_unit {AstExpr *}
difference_unit(A) ::= TIME_UNIT(X). [LOWEST]      { A = build_unit(p, X); }
difference_unit(A) ::= TIME_UNIT(X) TO sized_unit. { A = build_unit(p, X); }

// JDBC's escapes, which reporting tools write.
primary(A) ::= LBRACE ID(K) string(X) RBRACE. { A = build_escaped_literal(p, K, X); }
primary(A) ::= LBRACE ID(K) call(X) RBRACE.   { A = build_escaped_call(p, K, X); }
primary(A) ::= LBRACE ID(K) INSERT(F) LP exprs(X) RP(E) RBRACE. {
    A = build_escaped_call(p, K, build_named_call(p, F, X, E.span));
}

%type modified_call {AstExpr *}
modified_call(A) ::= call(A) FILTER LP WHERE expr(X) RP(E). { build_filter(p, A, X, E.span); }
modified_call(A) ::= call(A) IGNORE(X) NULLS(E). { build_null_treatment(p, A, X, E.span); }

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
literal(A) ::= TEMPORAL(T) WITH LOCAL TIME ZONE string(X). { A = build_instant(p, T, X); }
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
closed(A) ::= call(A). [LOWEST]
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
call(A) ::= path(F) LP distinct(D) exprs(X) IGNORE(N) NULLS RP(E). {
    A = build_function(p, F, D, X, E.span);
    build_null_treatment(p, A, N, E.span);
}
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
