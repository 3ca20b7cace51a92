#include "sql/ast.h"

Span ast_names_span(const AstNames *names) {
    if (names->count == 0)
        return (Span){0};
    return (Span){names->items[0].span.start, names->items[names->count - 1].span.end};
}

Str ast_names_text(Arena *arena, const AstNames *names) {
    CLEANUP(buffer_free) Buffer text = {0};
    for (size_t i = 0; i < names->count; i++)
        buffer_printf(&text, "%s%.*s", i ? "." : "", STR_ARG(names->items[i].text));
    return str_copy(arena, buffer_str(&text));
}
