// The "tableau" of Flink's SQL client. Rows of a stream are shown as they come, in columns as wide
// as their types need. Other rows are held back, so that the columns can fit them.
#include <inttypes.h>

#include "cli/grid.h"
#include "cli/output.h"
#include "cli/shown_text.h"

enum { MAX_HELD_BYTES = 4 << 20 };

typedef struct {
    ResultWriter base;
    Grid grid;
    GridLayout layout; // It has no widths until the header is written.
    Arena *held_arena;
    ARRAY(Cell *) held;
} TableWriter;

static void write_header(TableWriter *table, const size_t *widths) {
    table->layout = (GridLayout){widths, 0, table->grid.columns};
    grid_write_header(&table->base.out, table->layout, &table->grid);
}

static void write_held_rows(TableWriter *table) {
    for (size_t row = 0; row < table->held.count; row++)
        grid_write_row(&table->base.out, table->layout, table->held.items[row]);
    arena_free(&table->held_arena);
    memset(&table->held, 0, sizeof table->held);
}

static void release_held_rows(void *table) {
    arena_free(&((TableWriter *)table)->held_arena);
}

static void table_begin(ResultWriter *self) {
    TableWriter *table = (TableWriter *)self;
    grid_init(&table->grid, self, self->kind == RESULT_CHANGES);
    arena_defer(self->arena, release_held_rows, table);
    if (self->kind == RESULT_CHANGES)
        write_header(table, table->grid.limits);
}

// More rows may follow, so the columns cannot be fitted to those at hand.
static void table_flush(ResultWriter *self) {
    TableWriter *table = (TableWriter *)self;
    if (!table->layout.widths)
        write_header(table, table->grid.limits);
    write_held_rows(table);
}

static void hold_rows(TableWriter *table, const Batch *batch) {
    Arena *arena = table->held_arena = table->held_arena ? table->held_arena : arena_new();
    for (size_t row = 0; row < batch->rows; row++) {
        Cell *cells = ARENA_ARRAY(arena, Cell, table->grid.columns);
        grid_make_cells(&table->grid, arena, batch, row, cells);
        ARRAY_PUSH(arena, &table->held, cells);
    }
}

static void table_append(ResultWriter *self, const Batch *batch) {
    TableWriter *table = (TableWriter *)self;
    if (self->kind == RESULT_TEXT) {
        shown_append_lines(&self->out, VALUES(&batch->columns[0], Str)[0]);
        return;
    }
    hold_rows(table, batch);
    bool is_full = self->kind == RESULT_ROWS && arena_size(table->held_arena) > MAX_HELD_BYTES;
    if (table->layout.widths || is_full)
        table_flush(self);
}

static size_t *fit_widths(const TableWriter *table) {
    size_t *widths = ARENA_ARRAY(table->base.arena, size_t, table->grid.columns);
    grid_widen(&table->grid, table->grid.header, widths);
    for (size_t row = 0; row < table->held.count; row++)
        grid_widen(&table->grid, table->held.items[row], widths);
    return widths;
}

static void table_end(ResultWriter *self) {
    TableWriter *table = (TableWriter *)self;
    if (table->held.count) {
        write_header(table, fit_widths(table));
        write_held_rows(table);
    }
    if (table->layout.widths && self->rows)
        grid_write_rule(&self->out, table->layout);
}

static void table_summarize(const ResultWriter *self, Buffer *out) {
    const char *noun = self->rows == 1 ? "row" : "rows";
    if (!self->complete)
        buffer_printf(out, "Query terminated, received a total of %" PRIu64 " %s", self->rows,
                      noun);
    else if (self->kind == RESULT_CHANGES)
        buffer_printf(out, "Received a total of %" PRIu64 " %s", self->rows, noun);
    else if (self->rows)
        buffer_printf(out, "%" PRIu64 " %s in set", self->rows, noun);
    else
        buffer_append_text(out, "Empty set");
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
