#include "cli/live_rows.h"

#include "vector/packed_row.h"

enum { MAX_BYTES = 256 << 20 };

// The rows that have the same values, oldest first.
typedef struct {
    LiveRow *oldest;
    LiveRow *newest;
} Twins;

// One allocation holds the row, its cells and their text.
static LiveRow *new_row(const Cell *cells, size_t columns) {
    size_t bytes = sizeof(LiveRow) + columns * sizeof(Cell);
    for (size_t column = 0; column < columns; column++)
        bytes += cells[column].text.len;
    LiveRow *row = memory_alloc(bytes);
    row->bytes = bytes;
    char *text = (char *)&row->cells[columns];
    for (size_t column = 0; column < columns; column++) {
        row->cells[column] = cells[column];
        row->cells[column].text.data = text;
        text = mempcpy(text, cells[column].text.data, cells[column].text.len);
    }
    return row;
}

// A hash stands for the values, which may be far longer than the cells that show them.
static MapEntry *find_twins(LiveRows *rows, const Batch *batch, size_t row, bool adds) {
    CLEANUP(buffer_free) Buffer packed = {0};
    row_pack(&packed, batch, row);
    uint64_t hash = hash_bytes(buffer_str(&packed));
    Str key = {(const char *)&hash, sizeof hash};
    if (adds)
        return hash_map_obtain(rows->by_value, key, hash, sizeof(Twins), NULL);
    return hash_map_find(rows->by_value, key, hash);
}

// `successor` is NULL for the end.
static void insert_before(LiveRows *rows, LiveRow *row, LiveRow *successor) {
    row->next = successor;
    row->previous = successor ? successor->previous : rows->last;
    *(row->previous ? &row->previous->next : &rows->first) = row;
    *(row->next ? &row->next->previous : &rows->last) = row;
    Twins *twins = row->entry->value;
    *(twins->oldest ? &twins->newest->twin : &twins->oldest) = row;
    twins->newest = row;
    rows->count++;
    rows->bytes += row->bytes;
}

// Returns the row that followed it.
static LiveRow *remove_oldest_twin(LiveRows *rows, MapEntry *entry) {
    Twins *twins = entry->value;
    LiveRow *row = twins->oldest;
    LiveRow *successor = row->next;
    *(row->previous ? &row->previous->next : &rows->first) = row->next;
    *(row->next ? &row->next->previous : &rows->last) = row->previous;
    twins->oldest = row->twin;
    if (!twins->oldest)
        hash_map_remove(rows->by_value, entry);
    rows->count--;
    rows->bytes -= row->bytes;
    free(row);
    return successor;
}

void live_rows_add(LiveRows *rows, const Batch *changes) {
    if (!rows->by_value)
        rows->by_value = hash_map_new();
    CLEANUP(arena_free) Arena *scratch = arena_new();
    Cell *cells = ARENA_ARRAY(scratch, Cell, rows->grid->columns);
    LiveRow *successor = NULL; // Of the row that the last change took back.
    for (size_t i = 0; i < changes->rows; i++) {
        RowKind kind = batch_kind(changes, i);
        if (rows->applies_changes && row_kind_retracts(kind)) {
            MapEntry *entry = find_twins(rows, changes, i, false);
            successor = entry ? remove_oldest_twin(rows, entry) : NULL;
            continue;
        }
        grid_make_cells(rows->grid, scratch, changes, i, cells);
        LiveRow *row = new_row(cells, rows->grid->columns);
        row->entry = find_twins(rows, changes, i, true);
        insert_before(rows, row, kind == ROW_UPDATE_AFTER ? successor : NULL);
        successor = NULL;
    }
    for (; rows->count > rows->max_rows || rows->bytes > MAX_BYTES; rows->dropped++)
        remove_oldest_twin(rows, rows->first->entry);
}

const LiveRow *live_rows_at(const LiveRows *rows, size_t position) {
    if (position >= rows->count)
        return NULL;
    bool from_end = position > rows->count / 2;
    const LiveRow *row = from_end ? rows->last : rows->first;
    for (size_t steps = from_end ? rows->count - 1 - position : position; steps > 0; steps--)
        row = from_end ? row->previous : row->next;
    return row;
}

void live_rows_free(LiveRows *rows) {
    for (LiveRow *next, *row = rows->first; row; row = next) {
        next = row->next;
        free(row);
    }
    hash_map_free(&rows->by_value);
    rows->first = NULL;
}
