// document.h: a YAML file as a tree of maps, lists and text, each with its place in the file.
// Scalars stay as written, so `0123` is not a number and `no` is not a boolean.
#pragma once

#include "sql/parser.h"

typedef enum { YAML_TEXT, YAML_LIST, YAML_MAP } YamlKind;

typedef struct YamlValue YamlValue;

typedef struct {
    const YamlValue *key; // Text; NULL in a list.
    const YamlValue *value;
} YamlEntry;

struct YamlValue {
    YamlKind kind;
    Span span;        // Of text, without its quotes.
    Str text;         // Ends with a NUL.
    bool is_verbatim; // The text is exactly the bytes of its span.
    ARRAY(YamlEntry) entries;
};

// Refuses a key that a map has twice, and a second document. An empty file is empty text.
MUST_USE bool yaml_read(Arena *arena, const Script *file, const YamlValue **out, Error *err);

static inline bool yaml_is_empty(const YamlValue *value) {
    return value->kind == YAML_TEXT && value->text.len == 0;
}
