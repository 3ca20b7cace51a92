// parse.h: one run of the grammar, for the parser and for the code that words its syntax errors.
#pragma once

#include "sql/build.h"

// A run of the grammar over one statement, whose script ends where the statement does.
typedef struct {
    Parser parser;
    Tokenizer tokenizer;
    void *automaton;
    Token previous;  // The token before parser.token.
    size_t accepted; // How many tokens the grammar has taken.
} Parse;

void parse_open(Parse *parse, Arena *arena, const Script *statement);
void parse_close(Parse *parse);
bool parse_step(Parse *parse); // Feeds one token. False at the end, when stuck and on a fault.

// Says why the run got stuck, and what would mend it.
void syntax_error_describe(const Parse *stuck, Error *err);
// A stray quote can make words of a password, which a message must then not repeat.
void syntax_error_hide_secret(const Script *script, Error *err);
