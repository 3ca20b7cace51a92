// The "tableau" of Flink's SQL client. Rows of a stream are shown as they come, in columns as wide
// as their types need. Other rows are held back, so that the columns can fit them.
#include "cli/output.h"

#include <inttypes.h>
#include <stdio.h>
#include <unictype.h>
#include <unistr.h>
#include <uniwidth.h>

#include "vector/value_text.h"

enum { MAX_HELD_BYTES = 4 << 20, MAX_CHARACTER_BYTES = 16 };

#define NULL_TEXT "<NULL>"
#define ELLIPSIS "..."

typedef struct {
    Str text;
    size_t width; // In columns of a terminal.
} Cell;

typedef struct {
    ResultWriter base;
    size_t columns; // With `op`, if that is shown.
    Cell *header;
    size_t *limits; // No cell is wider.
    size_t *widths; // NULL until the header is written.
    Arena *held_arena;
    ARRAY(Cell) held; // Row after row.
} TableWriter;

typedef struct {
    char bytes[MAX_CHARACTER_BYTES];
    size_t len;
    size_t width;
} Glyph;

static Glyph escape(const char *format, unsigned code) {
    Glyph glyph;
    glyph.len = snprintf(glyph.bytes, sizeof glyph.bytes, format, code);
    glyph.width = glyph.len;
    return glyph;
}

// Takes the first character, spelled out if a terminal would act on it instead of showing it.
static Glyph take_glyph(Str *text) {
    ucs4_t code;
    int len = u8_mbtoucr(&code, (const uint8_t *)text->data, text->len);
    Str bytes = str_slice(*text, 0, MAX(len, 1));
    *text = str_slice(*text, bytes.len, text->len);
    if (len < 0)
        return escape("\\x%02x", (unsigned char)bytes.data[0]);
    if (code == '\n' || code == '\r' || code == '\t')
        return escape("\\%c", code == '\n' ? 'n' : code == '\r' ? 'r' : 't');
    if (uc_is_cntrl(code) || uc_is_property_bidi_control(code))
        return escape(code < 0x80 ? "\\x%02x" : "\\u%04x", code);
    int width = uc_width(code, "UTF-8");
    Glyph glyph = {.len = bytes.len, .width = MAX(width, 0)};
    memcpy(glyph.bytes, bytes.data, bytes.len);
    return glyph;
}

// Appends the text, cut short if it is wider than `limit`, and returns its width.
static size_t append_shown(Buffer *out, Str text, size_t limit) {
    size_t width = 0;
    size_t cut_len = out->len;
    size_t cut_width = 0;
    while (text.len) {
        Glyph glyph = take_glyph(&text);
        width += glyph.width;
        if (width > limit) {
            out->len = cut_len;
            buffer_append_text(out, ELLIPSIS);
            return cut_width + strlen(ELLIPSIS);
        }
        buffer_append(out, glyph.bytes, glyph.len);
        if (width + strlen(ELLIPSIS) <= limit) {
            cut_len = out->len;
            cut_width = width;
        }
    }
    return width;
}

static Cell make_cell(Arena *arena, Str text, size_t limit, Buffer *scratch) {
    scratch->len = 0;
    size_t width = append_shown(scratch, text, limit);
    return (Cell){str_copy(arena, buffer_str(scratch)), width};
}

static size_t width_of_type(Type type, size_t otherwise) {
    size_t fraction = type.precision ? (size_t)type.precision + 1 : 0;
    switch (type.id) {
    case TYPE_NULL:
    case TYPE_BOOLEAN:
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
        return strlen("-32768");
    case TYPE_INT:
        return strlen("-2147483648");
    case TYPE_BIGINT:
        return strlen("-9223372036854775808");
    case TYPE_DECIMAL:
        return type.precision + strlen(type.precision == type.scale ? "-0." : "-.");
    case TYPE_DATE:
        return strlen("2024-12-31");
    case TYPE_TIME:
        return strlen("23:59:59") + fraction;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_LTZ:
        return strlen("2024-12-31 23:59:59") + fraction;
    default:
        return otherwise;
    }
}

static void write_rule(TableWriter *table) {
    Buffer *out = &table->base.out;
    for (size_t column = 0; column < table->columns; column++) {
        size_t dashes = table->widths[column] + 2;
        buffer_append_char(out, '+');
        memset(buffer_reserve(out, dashes), '-', dashes);
        out->len += dashes;
    }
    buffer_append_text(out, "+\n");
}

static void write_row(TableWriter *table, const Cell *cells) {
    for (size_t column = 0; column < table->columns; column++)
        buffer_printf(&table->base.out, "| %*s%.*s ",
                      (int)(table->widths[column] - cells[column].width), "",
                      STR_ARG(cells[column].text));
    buffer_append_text(&table->base.out, "|\n");
}

static void write_header(TableWriter *table, size_t *widths) {
    table->widths = widths;
    write_rule(table);
    write_row(table, table->header);
    write_rule(table);
}

static void write_held_rows(TableWriter *table) {
    for (size_t first = 0; first < table->held.count; first += table->columns)
        write_row(table, &table->held.items[first]);
    arena_free(&table->held_arena);
    memset(&table->held, 0, sizeof table->held);
}

static void release_held_rows(void *table) {
    arena_free(&((TableWriter *)table)->held_arena);
}

static void table_begin(ResultWriter *self) {
    TableWriter *table = (TableWriter *)self;
    size_t first = self->kind == RESULT_CHANGES;
    table->columns = first + self->schema.count;
    table->header = ARENA_ARRAY(self->arena, Cell, table->columns);
    table->limits = ARENA_ARRAY(self->arena, size_t, table->columns);
    table->header[0] = (Cell){STR("op"), strlen("op")};
    table->limits[0] = strlen("op");
    arena_defer(self->arena, release_held_rows, table);

    CLEANUP(buffer_free) Buffer scratch = {0};
    for (size_t column = first; column < table->columns; column++) {
        const Field *field = &self->schema.items[column - first];
        Cell name = make_cell(self->arena, field->name, SIZE_MAX, &scratch);
        size_t width = MAX(width_of_type(field->type, self->max_column_width), strlen(NULL_TEXT));
        table->header[column] = name;
        table->limits[column] = self->kind == RESULT_LISTING ? SIZE_MAX : MAX(width, name.width);
    }
    if (self->kind == RESULT_CHANGES)
        write_header(table, table->limits);
}

// More rows may follow, so the columns cannot be fitted to those at hand.
static void table_flush(ResultWriter *self) {
    TableWriter *table = (TableWriter *)self;
    if (!table->widths)
        write_header(table, table->limits);
    write_held_rows(table);
}

static void hold_rows(TableWriter *table, const Batch *batch) {
    const ResultWriter *base = &table->base;
    CLEANUP(buffer_free) Buffer value = {0};
    CLEANUP(buffer_free) Buffer scratch = {0};
    Arena *arena = table->held_arena = table->held_arena ? table->held_arena : arena_new();
    size_t first = table->columns - batch->column_count;
    for (size_t row = 0; row < batch->rows; row++) {
        Str op = str_from(row_kind_symbol(batch_kind(batch, row)));
        if (first)
            ARRAY_PUSH(arena, &table->held, (Cell){op, op.len});
        for (size_t column = 0; column < batch->column_count; column++) {
            value.len = 0;
            if (!vector_is_null(&batch->columns[column], row))
                value_format(&value, &batch->columns[column], row, base->time_zone);
            else if (base->kind != RESULT_LISTING)
                buffer_append_text(&value, NULL_TEXT);
            Cell cell =
                make_cell(arena, buffer_str(&value), table->limits[first + column], &scratch);
            ARRAY_PUSH(arena, &table->held, cell);
        }
    }
}

static void write_text(Buffer *out, Str text) {
    while (text.len) {
        Str line;
        if (!str_cut(text, STR("\n"), &line, &text))
            text = (Str){0};
        append_shown(out, line, SIZE_MAX);
        buffer_append_char(out, '\n');
    }
}

static void table_append(ResultWriter *self, const Batch *batch) {
    TableWriter *table = (TableWriter *)self;
    if (self->kind == RESULT_TEXT) {
        write_text(&self->out, VALUES(&batch->columns[0], Str)[0]);
        return;
    }
    hold_rows(table, batch);
    bool is_full = self->kind == RESULT_ROWS && arena_size(table->held_arena) > MAX_HELD_BYTES;
    if (table->widths || is_full)
        table_flush(self);
}

static size_t *fit_widths(const TableWriter *table) {
    size_t *widths = ARENA_ARRAY(table->base.arena, size_t, table->columns);
    for (size_t column = 0; column < table->columns; column++) {
        widths[column] = table->header[column].width;
        for (size_t i = column; i < table->held.count; i += table->columns)
            widths[column] = MAX(widths[column], table->held.items[i].width);
    }
    return widths;
}

static void table_end(ResultWriter *self) {
    TableWriter *table = (TableWriter *)self;
    if (table->held.count) {
        write_header(table, fit_widths(table));
        write_held_rows(table);
    }
    if (table->widths && self->rows)
        write_rule(table);
}

static void table_summarize(const ResultWriter *self, bool complete) {
    const char *noun = self->rows == 1 ? "row" : "rows";
    if (!complete)
        fprintf(stderr, "Query terminated, received a total of %" PRIu64 " %s\n", self->rows, noun);
    else if (self->kind == RESULT_CHANGES)
        fprintf(stderr, "Received a total of %" PRIu64 " %s\n", self->rows, noun);
    else if (self->rows)
        fprintf(stderr, "%" PRIu64 " %s in set\n", self->rows, noun);
    else
        fputs("Empty set\n", stderr);
}

const ResultFormat output_table = {
    .name = "table",
    .size = sizeof(TableWriter),
    .begin = table_begin,
    .append = table_append,
    .flush = table_flush,
    .end = table_end,
    .summarize = table_summarize,
};
