#include "cli/grid.h"

#include "cli/shown_text.h"
#include "vector/value_text.h"

#define NULL_TEXT "<NULL>"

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

static Cell make_cell(Grid *grid, Arena *arena, Str text, size_t limit, Style style) {
    grid->shown.len = 0;
    size_t width = shown_append(&grid->shown, text, limit);
    return (Cell){str_copy(arena, buffer_str(&grid->shown)), width, style};
}

static void release_buffers(void *object) {
    Grid *grid = object;
    buffer_free(&grid->value);
    buffer_free(&grid->shown);
}

void grid_init(Grid *grid, const ResultWriter *result, bool shows_kinds) {
    Arena *arena = result->arena;
    size_t first = shows_kinds;
    *grid = (Grid){.result = result, .columns = first + result->schema.count};
    grid->header = ARENA_ARRAY(arena, Cell, grid->columns);
    grid->limits = ARENA_ARRAY(arena, size_t, grid->columns);
    grid->header[0] = (Cell){STR("op"), strlen("op"), STYLE_BOLD};
    grid->limits[0] = strlen("op");
    arena_defer(arena, release_buffers, grid);
    for (size_t column = first; column < grid->columns; column++) {
        const Field *field = &result->schema.items[column - first];
        Cell name = make_cell(grid, arena, field->name, SIZE_MAX, STYLE_BOLD);
        size_t width = MAX(width_of_type(field->type, result->max_column_width), strlen(NULL_TEXT));
        grid->header[column] = name;
        grid->limits[column] = result->kind == RESULT_LISTING ? SIZE_MAX : MAX(width, name.width);
    }
}

void grid_make_cells(Grid *grid, Arena *arena, const Batch *batch, size_t row, Cell *cells) {
    size_t first = grid->columns - batch->column_count;
    if (first) {
        RowKind kind = batch_kind(batch, row);
        Str symbol = str_from(row_kind_symbol(kind));
        cells[0] = (Cell){symbol, symbol.len, row_kind_retracts(kind) ? STYLE_RED : STYLE_GREEN};
    }
    for (size_t column = 0; column < batch->column_count; column++) {
        bool is_null = vector_is_null(&batch->columns[column], row);
        grid->value.len = 0;
        if (!is_null)
            value_format(&grid->value, &batch->columns[column], row, grid->result->time_zone);
        else if (grid->result->kind != RESULT_LISTING)
            buffer_append_text(&grid->value, NULL_TEXT);
        cells[first + column] =
            make_cell(grid, arena, buffer_str(&grid->value), grid->limits[first + column],
                      is_null ? STYLE_DIM : STYLE_PLAIN);
    }
}

void grid_widen(const Grid *grid, const Cell *cells, size_t *widths) {
    for (size_t column = 0; column < grid->columns; column++)
        widths[column] = MAX(widths[column], cells[column].width);
}

void grid_write_rule(Buffer *out, GridLayout layout) {
    for (size_t column = layout.first; column < layout.end; column++) {
        size_t dashes = layout.widths[column] + 2;
        buffer_append_char(out, '+');
        memset(buffer_reserve(out, dashes), '-', dashes);
        out->len += dashes;
    }
    buffer_append_text(out, "+\n");
}

void grid_write_row(Buffer *out, GridLayout layout, const Cell *cells) {
    for (size_t column = layout.first; column < layout.end; column++) {
        buffer_printf(out, "| %*s", (int)(layout.widths[column] - cells[column].width), "");
        console_append_styled(out, STDOUT_FILENO, cells[column].style, cells[column].text);
        buffer_append_char(out, ' ');
    }
    buffer_append_text(out, "|\n");
}

void grid_write_header(Buffer *out, GridLayout layout, const Grid *grid) {
    grid_write_rule(out, layout);
    grid_write_row(out, layout, grid->header);
    grid_write_rule(out, layout);
}
