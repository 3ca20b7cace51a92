// grid.h: a result's values as cells, and cells as the lines of a table.
#pragma once

#include "cli/console.h"
#include "engine/front_end.h"

typedef struct {
    Str text;
    size_t width; // In columns of a terminal.
    Style style;
} Cell;

// It lives as long as its result's arena.
typedef struct {
    const ResultWriter *result;
    size_t columns; // With `op`, if that is shown.
    Cell *header;
    size_t *limits; // No cell is wider.
    Buffer value;
    Buffer shown;
} Grid;

// Which columns to draw, and how wide each of the grid's is.
typedef struct {
    const size_t *widths;
    size_t first;
    size_t end;
} GridLayout;

void grid_init(Grid *grid, const ResultWriter *result, bool shows_kinds);
// Fills a cell for each of the grid's columns. Their text is in the arena.
void grid_make_cells(Grid *grid, Arena *arena, const Batch *batch, size_t row, Cell *cells);
void grid_widen(const Grid *grid, const Cell *cells, size_t *widths); // Until the cells fit.

void grid_write_header(Buffer *out, GridLayout layout, const Grid *grid); // Between two rules.
void grid_write_row(Buffer *out, GridLayout layout, const Cell *cells);
void grid_write_rule(Buffer *out, GridLayout layout);
