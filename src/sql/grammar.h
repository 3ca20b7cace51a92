// grammar.h: the automaton that lemon makes of grammar/sql/. Its state is grammar_size() bytes.
#pragma once

#include "sql/build.h"

size_t grammar_size(void);
size_t grammar_used_size(const void *automaton); // Up to the top of its stack.
void sql_grammarInit(void *state, Parser *p);
void sql_grammar(void *state, int kind, Token token); // Sets p->stuck if the token does not fit.
void sql_grammarFinalize(void *state);
int sql_grammarFallback(int kind); // TK_ID for a keyword that is not reserved, or else 0.
