// json_reader.c: JSON records into cells, and cells into values.
#include "base/values/json.h"
#include "base/values/number.h"
#include "formats/json.h"
#include "formats/scalar_reader.h"

enum { SPARE_LEADS = 32 }; // For members that are not fields.

JsonShape json_shape(Decoder *decoder, const Field *fields, size_t count, const uint32_t *slots,
                     uint32_t spare_slot) {
    size_t lead_count = count + SPARE_LEADS;
    JsonLead *leads = ARENA_ARRAY(decoder->scratch, JsonLead, lead_count);
    return (JsonShape){fields, count, slots, spare_slot, leads, lead_count};
}

JsonShape json_row_shape(Decoder *decoder) {
    const Schema *schema = &decoder->codec->schema;
    return json_shape(decoder, schema->items, schema->count, decoder->projection->slots,
                      (uint32_t)decoder->width - 1);
}

void json_clear_cells(Cell *cells, size_t count, const char *at) {
    for (size_t i = 0; i < count; i++)
        cells[i] = (Cell){at, 0, CELL_MISSING};
}

void json_split_object(const Decoder *decoder, Cell object, JsonShape *shape, Cell *cells) {
    JsonScanner scanner = json_walk(decoder, object).scanner;
    json_scan_object(&scanner, object.data, shape, cells);
}

static bool refuse_syntax(Decoder *decoder, const JsonScanner *scanner) {
    const char *at = scanner->failed_at;
    if (!at)
        return false;
    if (!scanner->expected)
        return decoder_fail(decoder, at, "JSON is nested deeper than the limit of %d", MAX_NESTING);
    Str rest = str_excerpt(decoder->scratch, (Str){at, strcspn(at, "\r\n")});
    decoder_fail(decoder, at, "malformed JSON: expected %s but found %s", scanner->expected,
                 *at == '\n' ? "the end of the line" : rest.data);
    return decoder_hint(decoder, "To skip such lines, set '%s.ignore-parse-errors' = 'true'.",
                        decoder->codec->format->name);
}

// A lone return ends a line too. A comma is let pass, as Flink does.
static bool finish_line(Decoder *decoder, const char *at, size_t *position) {
    while (*at == ' ' || *at == '\t' || *at == ',')
        at++;
    if (*at != '\n' && *at != '\r') {
        decoder_fail(decoder, at, "a JSON value is followed by %s",
                     str_excerpt(decoder->scratch, (Str){at, strcspn(at, "\r\n")}).data);
        decoder_hint(decoder, "Put each value on a line of its own.");
        TRY(decoder->codec->ignore_errors);
        // Flink keeps the value, and drops the rest of the line.
        decoder->out->skipped_records++;
        at = rawmemchr(at, '\n');
    }
    *position = (size_t)(at - decoder->text) + 1 + (at[0] == '\r' && at[1] == '\n');
    return true;
}

// A value that is laid out over several lines, as people and pretty-printers do.
static bool split_across_lines(Decoder *decoder, size_t *position, JsonRecordReader read,
                               const JsonScanner *first_try, const char *start) {
    const char *end = decoder->text + decoder->end;
    JsonScanner scanner = {decoder->text, decoder->marks, end};
    decoder->multiline = true;
    const char *at = read(decoder, &scanner, start);
    if (at)
        return finish_line(decoder, at, position);
    if (scanner.failed_at == end && !decoder->last) {
        *position = decoder->end + 1;
        return true;
    }
    // Unless the first line was only a bracket, it is likelier to be a record that was cut short.
    bool only_bracket = json_skip_space(first_try, start + 1) == first_try->failed_at;
    return refuse_syntax(decoder, only_bracket || !scanner.failed_at ? &scanner : first_try);
}

bool json_split_record(Decoder *decoder, size_t *position, JsonRecordReader read) {
    const char *start = decoder->text + *position;
    const char *end = decoder->text + decoder->end;
    JsonScanner scanner = {decoder->text, decoder->marks,
                           decoder->block->message_ends ? end : start};
    if (*start != '{')
        start = json_skip_space(&scanner, start);
    if (*start == '\n')
        return finish_line(decoder, start, position);

    size_t rows_before = decoder->pending;
    const char *at = read(decoder, &scanner, start);
    if (at && *at == '\n') {
        *position = (size_t)(at - decoder->text) + 1;
        return true;
    }
    if (at)
        return finish_line(decoder, at, position);
    bool ran_out = scanner.failed_at && *scanner.failed_at == '\n';
    if (!ran_out || (decoder->codec->ignore_errors && (scanner.failed_at < end || decoder->last)))
        return refuse_syntax(decoder, &scanner);
    decoder->pending = rows_before;
    return split_across_lines(decoder, position, read, &scanner, start);
}

static bool is_fraction(Cell cell) {
    for (size_t i = 0; cell.kind == CELL_BARE && i < cell.len; i++)
        if (cell.data[i] == '.' || (i > 0 && (cell.data[i] | ' ') == 'e' && cell.data[0] <= '9'))
            return true;
    return false;
}

// Without spaces, and with strings and fractions respelled, as Flink gives it.
static void write_compact(const Decoder *decoder, Buffer *out, Cell cell, Buffer *scratch) {
    double number;
    if (cell.kind == CELL_TEXT || cell.kind == CELL_ESCAPED) {
        json_append_quoted(out, json_cell_text(cell, scratch));
    } else if (is_fraction(cell) && double_parse(cell_text(cell), &number)) {
        double_format(out, number);
    } else if (cell.kind != CELL_NESTED) {
        buffer_append_str(out, cell_text(cell));
    } else {
        JsonWalk walk = json_walk(decoder, cell);
        Cell key = {0};
        Cell value;
        buffer_append_char(out, cell.data[0]);
        for (bool first = true; json_walk_next(&walk, &key, &value); first = false) {
            buffer_append_text(out, first ? "" : ",");
            if (walk.is_object) {
                json_append_quoted(out, json_cell_text(key, scratch));
                buffer_append_char(out, ':');
            }
            write_compact(decoder, out, value, scratch);
        }
        buffer_append_char(out, cell.data[cell.len - 1]);
    }
}

static bool convert_array(Decoder *decoder, Vector *array, size_t row, Cell cell) {
    JsonWalk walk = json_walk(decoder, cell);
    vector_start_list(array, row);
    for (Cell element; json_walk_next(&walk, NULL, &element);) {
        size_t child_row = vector_add_element(array, row);
        TRY(decoder_convert(decoder, &array->children[0], child_row, element));
    }
    return true;
}

typedef struct {
    Str name;
    Cell key;
    Cell value;
} Member;

static int compare_places(const void *left, const void *right) {
    const Member *a = left;
    const Member *b = right;
    return (a->key.data > b->key.data) - (a->key.data < b->key.data);
}

static int compare_members(const void *left, const void *right) {
    int order = str_compare(((const Member *)left)->name, ((const Member *)right)->name);
    return order ? order : compare_places(left, right);
}

// Of members with one key, the last counts.
static size_t drop_repeated(Member *members, size_t count) {
    if (count < 2)
        return count;
    qsort(members, count, sizeof *members, compare_members);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || !str_equal(members[i].name, members[i + 1].name))
            members[kept++] = members[i];
    qsort(members, kept, sizeof *members, compare_places);
    return kept;
}

static bool convert_map(Decoder *decoder, Vector *map, size_t row, Cell cell) {
    CLEANUP(buffer_free) Buffer storage = {0};
    JsonWalk walk = json_walk(decoder, cell);
    for (Member member = {0}; json_walk_next(&walk, &member.key, &member.value);) {
        member.name = json_cell_text(member.key, &decoder->unescaped);
        if (member.key.kind == CELL_ESCAPED)
            member.name = str_copy(decoder->scratch, member.name);
        buffer_append(&storage, &member, sizeof member);
    }
    Member *members = (Member *)storage.data;
    size_t count = drop_repeated(members, storage.len / sizeof *members);
    vector_start_list(map, row);
    for (size_t i = 0; i < count; i++) {
        size_t entry = vector_add_element(map, row);
        TRY(decoder_convert(decoder, &map->children[0], entry, members[i].key));
        TRY(decoder_convert(decoder, &map->children[1], entry, members[i].value));
    }
    return true;
}

static bool convert_row(Decoder *decoder, Vector *vector, size_t row, Cell cell) {
    size_t count = vector->type.field_count;
    CLEANUP(buffer_free) Buffer storage = {0};
    Cell *cells = (Cell *)buffer_reserve(&storage, (count + 1) * sizeof *cells);
    JsonShape shape = {vector->type.fields, count, .spare_slot = (uint32_t)count};
    json_clear_cells(cells, count, cell.data);
    json_split_object(decoder, cell, &shape, cells);
    for (size_t i = 0; i < count; i++)
        TRY(decoder_convert(decoder, &vector->children[i], row, cells[i]));
    return true;
}

static bool convert_nested(Decoder *decoder, Vector *vector, size_t row, Cell cell) {
    TypeId id = vector->type.id;
    if (id == TYPE_ARRAY && cell_is_array(cell))
        return convert_array(decoder, vector, row, cell);
    if (id == TYPE_MAP && cell_is_object(cell))
        return convert_map(decoder, vector, row, cell);
    if (id == TYPE_ROW && cell_is_object(cell))
        return convert_row(decoder, vector, row, cell);
    if (!type_is_text(vector->type) || cell.kind != CELL_NESTED)
        return decoder_reject(decoder, cell.data, cell_text(cell), vector->type);
    CLEANUP(buffer_free) Buffer text = {0};
    write_compact(decoder, &text, cell, &decoder->unescaped);
    return scalar_read(decoder, vector, row, cell.data, buffer_str(&text));
}

// Flink drops the fraction of a number that goes into an INT or a BIGINT.
static bool truncate_fraction(Vector *vector, size_t row, Cell cell) {
    double number;
    TRY((vector->type.id == TYPE_INT || vector->type.id == TYPE_BIGINT) && is_fraction(cell));
    TRY(double_parse(cell_text(cell), &number) && number > -0x1p63 && number < 0x1p63);
    TRY(type_holds_integer(vector->type, (int64_t)number));
    vector_set_integer(vector, row, (int64_t)number);
    return true;
}

bool json_convert(Decoder *decoder, Vector *vector, size_t row, Cell cell) {
    if (cell.kind == CELL_NESTED || type_is_nested(vector->type))
        return convert_nested(decoder, vector, row, cell);
    return truncate_fraction(vector, row, cell) ||
           scalar_read(decoder, vector, row, cell.data, json_cell_text(cell, &decoder->unescaped));
}
