#include "state/keyed_table.h"

#include "base/clock.h"
#include "state/change_block.h"
#include "state/key_group.h"

// An entry's marks are this bit and its position in `changed`, counted from 1.
#define MARK_STORED (UINT32_C(1) << 31)

struct KeyedTable {
    KeyedTableConfig config;
    HashMap *map;
    MapEntry **changed;
    size_t changed_count;
    size_t changed_capacity;
    Buffer blocks[KEY_GROUP_COUNT]; // Between checkpoints they gather the removals.
};

KeyedTable *keyed_table_new(KeyedTableConfig config) {
    KeyedTable *table = memory_alloc(sizeof *table);
    table->config = config;
    table->map = hash_map_new();
    return table;
}

void keyed_table_free(KeyedTable **table) {
    if (!*table)
        return;
    for (size_t group = 0; group < KEY_GROUP_COUNT; group++)
        buffer_free(&(*table)->blocks[group]);
    hash_map_free(&(*table)->map);
    free((*table)->changed);
    free(*table);
    *table = NULL;
}

HashMap *keyed_table_map(const KeyedTable *table) {
    return table->map;
}

static void place_changed(KeyedTable *table, MapEntry *entry, size_t position) {
    table->changed[position - 1] = entry;
    entry->marks = (entry->marks & MARK_STORED) | (uint32_t)position;
}

static void note_change(KeyedTable *table, MapEntry *entry) {
    if (table->changed_count == table->changed_capacity) {
        ASSERT(table->changed_count < MARK_STORED / 2);
        table->changed_capacity = table->changed_capacity * 2 + 1;
        table->changed = memory_resize(table->changed, table->changed_capacity * sizeof entry);
    }
    place_changed(table, entry, ++table->changed_count);
}

MapEntry *keyed_table_change(KeyedTable *table, Str key, uint64_t hash, size_t value_size,
                             bool *added) {
    MapEntry *entry = hash_map_obtain(table->map, key, hash, value_size, added);
    if (table->config.ttl_ms > 0)
        entry->stamp = clock_epoch_ms();
    if (table->config.checkpointed && (entry->marks & ~MARK_STORED) == 0)
        note_change(table, entry);
    return entry;
}

void keyed_table_remove(KeyedTable *table, MapEntry *entry) {
    size_t position = entry->marks & ~MARK_STORED;
    if (position > 0)
        place_changed(table, table->changed[--table->changed_count], position);
    if (entry->marks & MARK_STORED)
        change_block_remove(&table->blocks[key_group_of(entry->hash)], map_entry_key(entry));
    hash_map_remove(table->map, entry);
}

void keyed_table_expire(KeyedTable *table, int64_t now_ms) {
    if (table->config.ttl_ms == 0)
        return;
    CLEANUP(arena_free) Arena *scratch = arena_new();
    ARRAY(MapEntry *) expired = {0};
    size_t cursor = 0;
    for (MapEntry *entry; (entry = hash_map_next(table->map, &cursor));)
        if (now_ms - entry->stamp >= table->config.ttl_ms)
            ARRAY_PUSH(scratch, &expired, entry);
    for (size_t i = 0; i < expired.count; i++) {
        if (table->config.before_expiry)
            table->config.before_expiry(table->config.context, expired.items[i]);
        keyed_table_remove(table, expired.items[i]);
    }
}

static void hand_over(KeyedTable *table, GroupId id, Snapshot *out) {
    Buffer *block = &table->blocks[id.key_group];
    if (block->len == 0)
        return;
    ARRAY_PUSH(out->arena, &out->changes, (GroupChanges){id, buffer_str(block)});
    arena_defer(out->arena, free, block->data);
    *block = (Buffer){0};
}

void keyed_table_snapshot(KeyedTable *table, GroupId id, Snapshot *out) {
    for (size_t i = 0; i < table->changed_count; i++) {
        MapEntry *entry = table->changed[i];
        entry->marks = MARK_STORED;
        id.key_group = (uint32_t)key_group_of(entry->hash);
        change_block_put(&table->blocks[id.key_group], entry);
        if (table->blocks[id.key_group].len > CHANGE_BLOCK_BYTES)
            hand_over(table, id, out);
    }
    table->changed_count = 0;
    for (id.key_group = 0; id.key_group < KEY_GROUP_COUNT; id.key_group++)
        hand_over(table, id, out);
}

void keyed_table_mark_restored(KeyedTable *table) {
    int64_t now_ms = clock_epoch_ms();
    size_t cursor = 0;
    for (MapEntry *entry; (entry = hash_map_next(table->map, &cursor));) {
        entry->marks = MARK_STORED;
        // One stored while there was no time to live has no age, and starts its life now.
        if (table->config.ttl_ms == 0)
            entry->stamp = 0;
        else if (entry->stamp == 0)
            entry->stamp = now_ms;
    }
}
