// live_rows.h: the rows that a streaming query has now, in the order in which they first came. An
// update takes the place of the row that it replaces. Beyond a limit, the oldest are dropped.
#pragma once

#include "base/hash_map.h"
#include "cli/grid.h"

typedef struct LiveRow LiveRow;

struct LiveRow {
    LiveRow *previous;
    LiveRow *next;
    LiveRow *twin; // The next one with the same values.
    MapEntry *entry;
    size_t bytes;
    Cell cells[];
};

// Start with the first three members set.
typedef struct {
    Grid *grid;
    size_t max_rows;
    bool applies_changes; // Otherwise each change is a row of its own.

    HashMap *by_value;
    LiveRow *first;
    LiveRow *last;
    size_t count;
    size_t bytes;
    uint64_t dropped;
} LiveRows;

void live_rows_add(LiveRows *rows, const Batch *changes);
const LiveRow *live_rows_at(const LiveRows *rows, size_t position); // NULL after the last.
void live_rows_free(LiveRows *rows);
