// ordered_table.h: an operator's state from key to entries in order. Each entry is a row of a keyed
// table, so it is checkpointed singly; the order is an index in memory, rebuilt at a restore.
#pragma once

#include "state/keyed_table.h"

typedef struct OrderedTable OrderedTable;

// Whose entries are meant.
typedef struct {
    Str key;
    uint64_t hash;
} OrderedKey;

// Over a table that it borrows, whose rows must not expire by themselves.
OrderedTable *ordered_table_new(KeyedTable *rows);
void ordered_table_free(OrderedTable **table);

// A key's entries are ordered by the bytes of their `rank`. Otherwise as keyed_table_change.
MapEntry *ordered_table_change(OrderedTable *table, OrderedKey key, Str rank, size_t value_size,
                               bool *added);
void ordered_table_remove(OrderedTable *table, OrderedKey key, MapEntry *entry);
void ordered_table_remove_all(OrderedTable *table, OrderedKey key);

// NULL if the key has no entry.
MapEntry *ordered_table_first(const OrderedTable *table, OrderedKey key);
MapEntry *ordered_table_last(const OrderedTable *table, OrderedKey key);
