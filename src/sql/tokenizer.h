// tokenizer.h: cuts SQL text into the tokens of grammar/sql/.
#pragma once

#include "base/str.h"
#include "sql/sql.h"

enum { TK_END_OF_TEXT = 0 };

typedef enum {
    FLAW_NONE,
    FLAW_OPEN_STRING,
    FLAW_OPEN_COMMENT,
    FLAW_OPEN_NAME,
    FLAW_DOUBLE_QUOTES,
    FLAW_CHARACTER,
} TokenFlaw;

typedef struct {
    Str text; // As written, with its quotes.
    Span span;
    int kind;       // TK_*
    TokenFlaw flaw; // Of a TK_ILLEGAL.
    bool starts_line;
} Token;

// `SET key = value` may leave out the quotes, and is then cut up by other rules.
typedef enum { BARE_NONE, BARE_KEY, BARE_EQUALS, BARE_VALUE } BareText;

// Start from {.text, .base, .offset}, at the start of a statement.
typedef struct {
    Str text;
    uint32_t base;
    size_t offset;
    int previous;
    bool in_hint;
    bool in_pattern;
    BareText bare;
} Tokenizer;

Token tokenizer_next(Tokenizer *tokenizer);

bool token_is_word(Token token); // A keyword, or a name without backticks.
