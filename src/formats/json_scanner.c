#include "formats/json_scanner.h"

#include "base/values/digits.h"
#include "base/values/json.h"
#include "formats/scalar_reader.h"

static const char *expect(JsonScanner *scanner, const char *at, const char *what) {
    scanner->failed_at = at;
    scanner->expected = what;
    return NULL;
}

const char *json_skip_space(const JsonScanner *scanner, const char *at) {
    while (*at == ' ' || *at == '\t' || *at == '\r' || (*at == '\n' && at < scanner->limit))
        at++;
    return at;
}

static inline const char *next_mark(const JsonScanner *scanner, const char *at) {
    return scanner->text + marks_next(scanner->marks, (size_t)(at - scanner->text));
}

static const char *scan_string(JsonScanner *scanner, const char *quote, Cell *out) {
    CellKind kind = CELL_TEXT;
    const char *at = next_mark(scanner, quote + 1);
    while (*at != '"') {
        Str escape = {at, sizeof "\\u0000" - 1};
        uint32_t code_point;
        if (*at == '\n')
            return expect(scanner, at, "a closing quote");
        if (!json_escape_take(&escape, &code_point))
            return expect(scanner, at, "an escape such as \\\\ or \\u00e9");
        kind = CELL_ESCAPED;
        at = next_mark(scanner, escape.data);
    }
    *out = (Cell){quote + 1, (uint32_t)(at - quote - 1), kind};
    return at + 1;
}

static const char *scan_digits(JsonScanner *scanner, const char *at) {
    if (!is_digit(*at))
        return expect(scanner, at, "a digit");
    while (is_digit(*at))
        at++;
    return at;
}

static const char *scan_number(JsonScanner *scanner, const char *start, Cell *out) {
    const char *at = start + (*start == '-');
    if (at[0] == '0' && is_digit(at[1]))
        return expect(scanner, at, "a number with no leading zero");
    at = scan_digits(scanner, at);
    if (at && *at == '.')
        at = scan_digits(scanner, at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = scan_digits(scanner, at + 1 + (at[1] == '-' || at[1] == '+'));
    if (at)
        *out = (Cell){start, (uint32_t)(at - start), CELL_BARE};
    return at;
}

static const char *scan_word(JsonScanner *scanner, const char *at, Str word, CellKind kind,
                             Cell *out) {
    if (memcmp(at, word.data, word.len) != 0)
        return expect(scanner, at, "a value");
    *out = (Cell){at, (uint32_t)word.len, kind};
    return at + word.len;
}

// Up to and with the colon.
static const char *scan_key(JsonScanner *scanner, const char *at, Cell *key) {
    at = json_skip_space(scanner, at);
    if (*at != '"')
        return expect(scanner, at, "a key in double quotes");
    at = scan_string(scanner, at, key);
    if (!at)
        return NULL;
    at = json_skip_space(scanner, at);
    return *at == ':' ? at + 1 : expect(scanner, at, "a colon");
}

// `at` follows a member, or is the opening bracket. Steps to where the next value starts, or past
// the closing bracket, which it then reports.
static const char *scan_lead(JsonScanner *scanner, const char *at, bool first, bool is_object,
                             Cell *key, bool *closed) {
    at = json_skip_space(scanner, at + first);
    *closed = *at == (is_object ? '}' : ']');
    if (*closed)
        return at + 1;
    if (!first && *at != ',')
        return expect(scanner, at, is_object ? "a comma or }" : "a comma or ]");
    at += !first;
    at = is_object ? scan_key(scanner, at, key) : at;
    return at ? json_skip_space(scanner, at) : NULL;
}

static const char *scan_nested(JsonScanner *scanner, const char *start, Cell *out) {
    if (++scanner->depth >= MAX_NESTING)
        return expect(scanner, start, NULL);
    const char *at = start;
    bool closed = false;
    while (at && !closed) {
        Cell unused;
        at = scan_lead(scanner, at, at == start, *start == '{', &unused, &closed);
        if (at && !closed)
            at = json_scan_value(scanner, at, &unused);
    }
    scanner->depth--;
    if (at)
        *out = (Cell){start, (uint32_t)(at - start), CELL_NESTED};
    return at;
}

const char *json_scan_value(JsonScanner *scanner, const char *at, Cell *out) {
    at = json_skip_space(scanner, at);
    switch (*at) {
    case '"':
        return scan_string(scanner, at, out);
    case '{':
    case '[':
        return scan_nested(scanner, at, out);
    case 't':
        return scan_word(scanner, at, STR("true"), CELL_BARE, out);
    case 'f':
        return scan_word(scanner, at, STR("false"), CELL_BARE, out);
    case 'n':
        return scan_word(scanner, at, STR("null"), CELL_NULL, out);
    default:
        return *at == '-' || is_digit(*at) ? scan_number(scanner, at, out)
                                           : expect(scanner, at, "a value");
    }
}

// The commonest values take no call: a string with no escape, and a short natural number.
static inline const char *scan_member(JsonScanner *scanner, const char *at, Cell *out) {
    if (*at == '"') {
        const char *end = next_mark(scanner, at + 1);
        *out = (Cell){at + 1, (uint32_t)(end - at - 1), CELL_TEXT};
        if (*end == '"')
            return end + 1;
    } else if (*at > '0' && *at <= '9') {
        uint64_t stops = word_non_digits(word_load(at));
        const char *end = at + (stops ? __builtin_ctzll(stops) / 8 : 8);
        *out = (Cell){at, (uint32_t)(end - at), CELL_BARE};
        if (*end == ',' || *end == '}')
            return end;
    }
    return json_scan_value(scanner, at, out);
}

// A lead holds no line feed, so the comparison stops at the end of the block.
static inline bool follows_lead(const JsonLead *lead, const char *at) {
    if (lead->len <= sizeof lead->mask)
        return !(((word_load(at) ^ word_load(lead->text)) & lead->mask[0]) |
                 ((word_load(at + 8) ^ word_load(lead->text + 8)) & lead->mask[1]));
    size_t done = 0;
    for (; done + 8 < lead->len; done += 8)
        TRY(word_load(at + done) == word_load(lead->text + done));
    uint64_t difference = word_load(at + done) ^ word_load(lead->text + done);
    return difference << 8 * (done + 8 - lead->len) == 0;
}

static uint32_t find_slot(JsonShape *shape, Cell key) {
    CLEANUP(buffer_free) Buffer scratch = {0};
    Str name = json_cell_text(key, &scratch);
    for (size_t i = 0; i < shape->field_count; i++)
        if (str_equal(shape->fields[i].name, name))
            return shape->slots ? shape->slots[i] : (uint32_t)i;
    for (size_t i = 0; i < shape->field_count; i++)
        if (shape->fields[i].name.len == name.len && str_equal_nocase(shape->fields[i].name, name))
            shape->miscased = shape->fields[i].name;
    return shape->spare_slot;
}

// From a member that is not the one expected: reads its key, and remembers it in `lead`, if any.
static OUT_OF_LINE const char *scan_new_lead(JsonScanner *scanner, const char *at, bool first,
                                             JsonShape *shape, JsonLead *lead, uint32_t *slot,
                                             bool *closed) {
    Cell key = {0};
    const char *value = scan_lead(scanner, at, first, true, &key, closed);
    if (!value || *closed)
        return value;
    *slot = find_slot(shape, key);
    if (lead && !memchr(at, '\n', (size_t)(value - at))) {
        *lead = (JsonLead){at, (uint32_t)(value - at), *slot};
        memset(lead->mask, 0xff, MIN(lead->len, sizeof lead->mask));
    }
    return value;
}

const char *json_scan_object(JsonScanner *scanner, const char *at, JsonShape *shape, Cell *cells) {
    JsonLead *leads = shape->leads;
    size_t lead_count = shape->lead_count;
    for (size_t member = 0; at; member++) {
        JsonLead *lead = member < lead_count ? &leads[member] : NULL;
        if (lead && lead->len && follows_lead(lead, at)) {
            at = scan_member(scanner, at + lead->len, &cells[lead->slot]);
            continue;
        }
        if (member > 0 && *at == '}')
            return at + 1;
        uint32_t slot = 0;
        bool closed = false;
        at = scan_new_lead(scanner, at, member == 0, shape, lead, &slot, &closed);
        if (!at || closed)
            return at;
        at = json_scan_value(scanner, at, &cells[slot]);
    }
    return NULL;
}

JsonWalk json_walk(const Decoder *decoder, Cell nested) {
    return (JsonWalk){
        .scanner = {decoder->text, decoder->marks, nested.data + nested.len},
        .at = nested.data,
        .is_object = nested.data[0] == '{',
    };
}

bool json_walk_next(JsonWalk *walk, Cell *key, Cell *value) {
    bool first = *walk->at == '{' || *walk->at == '[';
    bool closed = false;
    const char *at = scan_lead(&walk->scanner, walk->at, first, walk->is_object, key, &closed);
    TRY(at && !closed);
    walk->at = scan_member(&walk->scanner, at, value);
    return walk->at != NULL;
}

Str json_cell_text(Cell cell, Buffer *scratch) {
    if (cell.kind != CELL_ESCAPED)
        return cell_text(cell);
    scratch->len = 0;
    bool checked_when_scanned = json_unescape(scratch, cell_text(cell));
    ASSERT(checked_when_scanned);
    return buffer_str(scratch);
}
