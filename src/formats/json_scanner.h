// json_scanner.h: checks JSON text in a block, and finds where its values start and end. It builds
// no tree: a nested value is scanned again if it is wanted. The functions return the position after
// what they read, or NULL.
#pragma once

#include "formats/decoder.h"

#define JSON_MARKED_BYTES ((MarkedBytes){{'"', '\\', '\n', '\n', '\n'}})

typedef struct {
    const char *text;
    const uint64_t *marks;
    const char *limit; // A line feed is white space before this, and the end of the text from here.
    size_t depth;
    const char *failed_at;
    const char *expected; // NULL if the nesting was too deep.
} JsonScanner;

// What led up to a member's value in the last object: punctuation, spaces and the quoted key.
typedef struct {
    const char *text;
    uint32_t len;
    uint32_t slot;
    uint64_t mask[2]; // Its first `len` bytes are set.
} JsonLead;

// Which members of an object are wanted. Since objects in a file are nearly all alike, it remembers
// the last, and one comparison then stands for reading a key and looking it up.
typedef struct {
    const Field *fields;
    size_t field_count;
    const uint32_t *slots; // Of each field's cell. NULL if they are simply in order.
    uint32_t spare_slot;   // Takes the other members.
    JsonLead *leads;
    size_t lead_count;
    Str miscased; // A field that some key matched only apart from case.
} JsonShape;

const char *json_skip_space(const JsonScanner *scanner, const char *at);
const char *json_scan_value(JsonScanner *scanner, const char *at, Cell *out);
// From the opening brace. Sets only the cells of members that are there.
const char *json_scan_object(JsonScanner *scanner, const char *at, JsonShape *shape, Cell *cells);

// Walks over a CELL_NESTED, which is known to be well formed.
typedef struct {
    JsonScanner scanner;
    const char *at;
    bool is_object;
} JsonWalk;

JsonWalk json_walk(const Decoder *decoder, Cell nested);
bool json_walk_next(JsonWalk *walk, Cell *key, Cell *value); // An array leaves `key` alone.

static inline bool cell_is_object(Cell cell) {
    return cell.kind == CELL_NESTED && cell.data[0] == '{';
}

static inline bool cell_is_array(Cell cell) {
    return cell.kind == CELL_NESTED && cell.data[0] == '[';
}

// A string's value, or any other cell's own text. The result may be in `scratch`.
Str json_cell_text(Cell cell, Buffer *scratch);
