// stored_table.h: one state table, with a store in the test's folder and perhaps a spill.
#pragma once

#include "state/state_table.h"
#include "state/store.h"

enum { STORED_TABLE_ID = 7 };

typedef struct {
    Store *store;
    StateContext context;
    StateTable *table;
} StoredTable;

Str stored_table_path(void);
// Returns the table, as it was at its last checkpoint.
void *stored_table_open(StoredTable *self, const StateTableClass *class, StateExpiry expiry,
                        bool spills);
void stored_table_checkpoint(StoredTable *self);
void stored_table_close(StoredTable *self);
