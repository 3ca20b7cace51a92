// parser.h: from SQL text to syntax trees, a statement at a time. What Flink accepts and Millrace
// cannot run is refused here by name.
#pragma once

#include "sql/statement.h"

enum {
    SQL_MAX_STATEMENT_BYTES = 16 << 20,
    SQL_MAX_DEPTH = 300, // Of expressions, queries and types inside one another.
    SQL_MAX_NODES = 2000000,
    SQL_MAX_DECLARATIONS = 10000, // Columns, fields or options in one list.
};

// Start from {.text, .base}, which source_texts_add returns.
typedef struct {
    Str text;
    uint32_t base; // The offset of the text's first byte in spans.
    size_t offset; // Where in the text the next statement starts.
} Script;

// Parses the next statement, or leaves *out NULL when there is none. The tree lives in the arena
// and does not point into the text. After an error, the script is past the faulty statement.
MUST_USE bool parser_next(Arena *arena, Script *script, Statement **out, Error *err);

// False while more lines must follow: inside a statement, a statement set, a string or a comment.
// Text that holds nothing but spaces and comments is complete.
bool sql_is_complete(Str text);
