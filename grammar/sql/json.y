// json.y: the JSON functions, which have a syntax of their own.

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
