// like.c: SQL's own two kinds of pattern. LIKE is matched here, and SIMILAR TO becomes a regular
// expression.
#include "base/values/encoding.h"
#include "base/values/regex.h"
#include "expr/functions/compiled_argument.h"

// A run of wildcards, and the plain text after it.
typedef struct {
    bool gap;      // There is a % among the wildcards.
    size_t blanks; // How many are _.
    Str literal;
} Piece;

typedef ARRAY(Piece) LikePattern;

static bool check_escape(Arena *arena, Str escape, Error *err) {
    return utf8_length(escape) == 1 ||
           FAIL(err, "ESCAPE must be one character, not \"%s\"", str_excerpt(arena, escape).data);
}

// If the pattern starts with the escape and a character that it may protect, steps over both.
static bool take_escaped(Str *pattern, Str escape, const char *special, Str *protected) {
    TRY(escape.len > 0 && pattern->len > escape.len && str_starts_with(*pattern, escape));
    Str rest = str_slice(*pattern, escape.len, pattern->len);
    *protected = rest.data[0] && strchr(special, rest.data[0]) ? str_slice(rest, 0, 1) : escape;
    TRY(str_starts_with(rest, *protected));
    *pattern = str_slice(rest, protected->len, rest.len);
    return true;
}

static bool fail_on_escape(Arena *arena, Str pattern, Str escape, Error *err) {
    return FAIL(err,
                "in the pattern \"%s\", the escape %.*s is not followed by a wildcard or by itself",
                str_excerpt(arena, pattern).data, STR_ARG(escape));
}

// An escape that protects nothing is an error if the user chose it, and otherwise plain text.
static bool compile_pieces(Arena *arena, Str text, Str escape, bool chosen, const void **out,
                           Error *err) {
    LikePattern *pattern = ARENA_NEW(arena, LikePattern);
    char *literals = arena_bytes(arena, text.len + 1);
    Piece piece = {.literal.data = literals};
    for (Str rest = text; rest.len > 0;) {
        Str plain;
        if (!take_escaped(&rest, escape, "%_", &plain)) {
            if (chosen && str_starts_with(rest, escape))
                return fail_on_escape(arena, text, escape, err);
            plain = str_slice(rest, 0, 1);
            rest = str_slice(rest, 1, rest.len);
            if (plain.data[0] == '%' || plain.data[0] == '_') {
                if (piece.literal.len > 0) {
                    ARRAY_PUSH(arena, pattern, piece);
                    piece = (Piece){.literal.data = literals};
                }
                piece.gap |= plain.data[0] == '%';
                piece.blanks += plain.data[0] == '_';
                continue;
            }
        }
        literals = mempcpy(literals, plain.data, plain.len);
        piece.literal.len += plain.len;
    }
    ARRAY_PUSH(arena, pattern, piece);
    *out = pattern;
    return true;
}

static bool compile_like_plain(Arena *arena, const Str *texts, const void **out, Error *err) {
    return compile_pieces(arena, texts[0], (Str){0}, false, out, err);
}

static bool compile_like(Arena *arena, const Str *texts, const void **out, Error *err) {
    return compile_pieces(arena, texts[0], STR("\\"), false, out, err);
}

static bool compile_like_escaped(Arena *arena, const Str *texts, const void **out, Error *err) {
    TRY(check_escape(arena, texts[1], err));
    return compile_pieces(arena, texts[0], texts[1], true, out, err);
}

static bool skip_characters(Str *text, size_t count) {
    for (; count > 0; count--) {
        TRY(text->len > 0);
        *text = str_slice(*text, utf8_offset(*text, 1), text->len);
    }
    return true;
}

// Only the latest % is ever tried again, so this takes polynomial time whatever the pattern.
static bool like_matches(const LikePattern *pattern, Str text) {
    const Piece *last = &pattern->items[pattern->count - 1];
    const Piece *retry = NULL;
    Str retry_text = {0};
    for (const Piece *piece = pattern->items;;) {
        if (!retry || piece != retry)
            TRY(skip_characters(&text, piece->blanks));
        if (piece->gap && piece == last)
            return str_ends_with(text, piece->literal);
        if (piece->gap) {
            Str before;
            Str after;
            TRY(str_cut(text, piece->literal, &before, &after));
            retry = piece++;
            retry_text = str_slice(text, before.len + 1, text.len);
            text = after;
        } else if (piece == last && str_equal(text, piece->literal)) {
            return true;
        } else if (piece != last && str_starts_with(text, piece->literal)) {
            text = str_slice(text, piece++->literal.len, text.len);
        } else {
            TRY(retry);
            piece = retry;
            text = retry_text;
        }
    }
}

static bool take_named_class(Str *pattern, Buffer *regex) {
    static const char *const classes[][2] = {
        {"[:ALPHA:]", "\\p{Alpha}"}, {"[:UPPER:]", "\\p{Upper}"}, {"[:LOWER:]", "\\p{Lower}"},
        {"[:DIGIT:]", "\\d"},        {"[:SPACE:]", " "},          {"[:WHITESPACE:]", "\\s"},
        {"[:ALNUM:]", "\\p{Alnum}"},
    };
    for (size_t at = 0; at < COUNT_OF(classes); at++) {
        Str name = str_from(classes[at][0]);
        if (pattern->len >= name.len && str_equal_nocase(str_slice(*pattern, 0, name.len), name)) {
            buffer_append_text(regex, classes[at][1]);
            *pattern = str_slice(*pattern, name.len, pattern->len);
            return true;
        }
    }
    return false;
}

// As in Flink, a dot keeps the meaning that it has in a regular expression.
static bool compile_similar(Arena *arena, const Str *texts, const void **out, Error *err) {
    CLEANUP(buffer_free) Buffer regex = {0};
    Str escape = texts[1];
    bool in_class = false;
    for (Str rest = texts[0]; rest.len > 0;) {
        Str plain;
        if (take_escaped(&rest, escape, "[]()|^-+*_%?{}", &plain)) {
            regex_append_literal(&regex, plain);
            continue;
        }
        if (escape.len > 0 && str_starts_with(rest, escape))
            return fail_on_escape(arena, texts[0], escape, err);
        if (in_class && take_named_class(&rest, &regex))
            continue;
        char byte = rest.data[0];
        rest = str_slice(rest, 1, rest.len);
        in_class = byte == '[' || (in_class && byte != ']');
        if (!in_class && (byte == '%' || byte == '_')) {
            buffer_append_text(&regex, byte == '%' ? "(?s:.*)" : "(?s:.)");
            continue;
        }
        buffer_append_text(&regex, byte == '\\' || byte == '$' ? "\\" : "");
        buffer_append_char(&regex, byte);
    }
    const Regex *compiled;
    if (!regex_compile(arena, buffer_str(&regex), REGEX_WHOLE, &compiled, err))
        return WITH_CONTEXT(err, "SIMILAR TO \"%s\"", str_excerpt(arena, texts[0]).data);
    *out = compiled;
    return true;
}

static bool compile_similar_escaped(Arena *arena, const Str *texts, const void **out, Error *err) {
    return check_escape(arena, texts[1], err) && compile_similar(arena, texts, out, err);
}

enum { LIKE, LIKE_PLAIN, LIKE_ESCAPED, SIMILAR, SIMILAR_ESCAPED };

static const CompiledArgument patterns[] = {
    [LIKE] = {1, false, compile_like},
    [LIKE_PLAIN] = {1, false, compile_like_plain},
    [LIKE_ESCAPED] = {1, true, compile_like_escaped},
    [SIMILAR] = {1, false, compile_similar},
    [SIMILAR_ESCAPED] = {1, true, compile_similar_escaped},
};

static bool bind_pattern(Binding *binding, Error *err) {
    int variant = binding->function->variant;
    Str text;
    // Flink matches a constant without _ by other code, which knows no default escape.
    if (variant == LIKE && binding_constant_text(binding, 1, &text) && text.len > 0 &&
        !memchr(text.data, '_', text.len))
        variant = LIKE_PLAIN;
    return compiled_argument_bind(binding, &patterns[variant], err);
}

static bool match_like(Call *call, Str text, Str pattern, bool *out) {
    const void *compiled;
    TRY(compiled_argument_get(call, &patterns[call->variant], &compiled));
    *out = like_matches(compiled, text);
    return true;
}

static bool match_like_escaped(Call *call, Str text, Str pattern, Str escape, bool *out) {
    return match_like(call, text, pattern, out);
}

static bool match_similar(Call *call, Str text, Str pattern, bool *out) {
    const void *compiled;
    TRY(compiled_argument_get(call, &patterns[call->variant], &compiled));
    return regex_matches(compiled, text, out, call->err);
}

static bool match_similar_escaped(Call *call, Str text, Str pattern, Str escape, bool *out) {
    return match_similar(call, text, pattern, out);
}

#define FAMILY like_functions
#define FAMILY_TITLE "SQL patterns"
#define FAMILY_LIST "catalog/functions/like.def"
#include "expr/family.h"
