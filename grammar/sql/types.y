// types.y: data types.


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
simple_type(A) ::= STRUCTURED LT string(C) GT.      { A = type_structured(C.text.data, (Schema){0}); }
simple_type(A) ::= STRUCTURED LT string(C) COMMA fields(X) GT. {
    A = type_structured(C.text.data, X);
}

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
