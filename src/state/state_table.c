#include "state/state_table.h"

#include "base/clock.h"

// An entry's marks are this bit, once the checkpoint or the spill may have it, and its position in
// `changed`, counted from 1.
#define MARK_STORED (UINT32_C(1) << 31)

enum { RECORDS_AT_ONCE = 1024 };

StateTable *state_table_new(const StateTableClass *class, StateContext *context,
                            StateExpiry expiry) {
    StateTable *table = memory_alloc(class->size);
    table->class = class;
    table->context = context;
    table->expiry = expiry;
    table->map = hash_map_new();
    if (context->spill)
        table->space = spill_new_space(context->spill);
    return table;
}

void state_table_free(StateTable **table) {
    StateTable *self = *table;
    if (!self)
        return;
    self->class->clear(self);
    hash_map_free(&self->map);
    for (size_t group = 0; group < KEY_GROUP_COUNT; group++)
        buffer_free(&self->blocks[group]);
    arena_free(&self->full_blocks.arena);
    buffer_free(&self->key);
    buffer_free(&self->walked_to);
    free(self->changed);
    free(self);
    *table = NULL;
}

size_t state_table_size(const StateTable *table) {
    return hash_map_size(table->map) + table->bytes_outside_map;
}

static bool can_use_spill(const StateTable *table) {
    return table->context->spill && !table->context->failed;
}

static void write_to_spill(StateTable *table, const StateRecord *record) {
    if (can_use_spill(table))
        table->context->failed = !spill_write(table->space, record, &table->context->error);
}

void state_table_scan(StateTable *table, Str start, RecordVisitor visit, void *context) {
    if (can_use_spill(table) &&
        !spill_scan(table->space, start, visit, context, &table->context->error))
        table->context->failed = true;
}

static void seal_block(StateTable *table, size_t key_group) {
    Buffer *block = &table->blocks[key_group];
    Snapshot *full = &table->full_blocks;
    if (block->len == 0)
        return;
    if (!full->arena)
        full->arena = arena_new();
    GroupId id = {.key_group = (uint32_t)key_group};
    block->data = memory_resize(block->data, block->len);
    ARRAY_PUSH(full->arena, &full->changes,
               (GroupChanges){id, buffer_str(block), table->garbage_bytes[key_group]});
    arena_defer(full->arena, free, block->data);
    *block = (Buffer){0};
    table->garbage_bytes[key_group] = 0;
}

static void write_record(StateTable *table, const StateRecord *record, bool was_stored) {
    write_to_spill(table, record);
    if (!table->context->checkpointed)
        return;
    Buffer *block = &table->blocks[record->key_group];
    size_t old_len = block->len;
    change_block_add(block, record);
    size_t size = block->len - old_len;
    table->unsaved_bytes += size;
    if (was_stored) // The old record is taken to be as large as the entry is now.
        table->garbage_bytes[record->key_group] +=
            record->removed ? 2 * size + record->value.len : size;
    if (block->len > CHANGE_BLOCK_BYTES)
        seal_block(table, record->key_group);
}

static void place_changed(StateTable *table, MapEntry *entry, size_t position) {
    table->changed[position - 1] = entry;
    entry->marks = (entry->marks & MARK_STORED) | (uint32_t)position;
}

void state_table_note_change(StateTable *table, MapEntry *entry) {
    if (table->expiry.ttl_ms > 0)
        entry->stamp = clock_epoch_ms();
    bool is_tracked = table->context->checkpointed || table->context->spill;
    if (!is_tracked || (entry->marks & ~MARK_STORED) != 0)
        return;
    if (table->changed_count == table->changed_capacity) {
        ASSERT(table->changed_count < MARK_STORED / 2);
        table->changed_capacity = table->changed_capacity * 2 + 1;
        table->changed = memory_resize(table->changed, table->changed_capacity * sizeof entry);
    }
    place_changed(table, entry, ++table->changed_count);
}

void state_table_note_removal(StateTable *table, MapEntry *entry) {
    size_t position = entry->marks & ~MARK_STORED;
    if (position > 0)
        place_changed(table, table->changed[--table->changed_count], position);
    if (entry->marks & MARK_STORED) {
        StateRecord record = state_record_of(entry);
        record.removed = true;
        record.value.len = entry->value_capacity; // It may have been emptied first.
        write_record(table, &record, true);
    }
}

void state_table_note_adoption(StateTable *table, MapEntry *entry, const StateRecord *record) {
    if (record->value.len > 0)
        memcpy(entry->value, record->value.data, record->value.len);
    entry->stamp = record->stamp;
    entry->marks = MARK_STORED;
}

static int compare_keys(const void *a, const void *b) {
    return str_compare(map_entry_key(*(MapEntry *const *)a), map_entry_key(*(MapEntry *const *)b));
}

static void write_changes(StateTable *table) {
    enum { PREFETCH_DISTANCE = 8 };
    if (table->context->spill && table->changed_count > 0) // It takes keys fastest in order.
        qsort(table->changed, table->changed_count, sizeof *table->changed, compare_keys);
    for (size_t i = 0; i < table->changed_count; i++) {
        if (i + PREFETCH_DISTANCE < table->changed_count)
            map_entry_prefetch(table->changed[i + PREFETCH_DISTANCE]);
        StateRecord record = state_record_of(table->changed[i]);
        if (table->expiry.ttl_ms == 0)
            record.stamp = 0; // It is the class's own.
        write_record(table, &record, table->changed[i]->marks & MARK_STORED);
        table->changed[i]->marks = MARK_STORED;
    }
    table->changed_count = 0;
}

void state_table_snapshot(StateTable *table, GroupId id, Snapshot *out) {
    write_changes(table);
    for (size_t group = 0; group < KEY_GROUP_COUNT; group++)
        seal_block(table, group);
    Snapshot *full = &table->full_blocks;
    for (size_t i = 0; i < full->changes.count; i++) {
        GroupChanges changes = full->changes.items[i];
        changes.group = (GroupId){id.state_id, id.table, changes.group.key_group};
        ARRAY_PUSH(out->arena, &out->changes, changes);
    }
    if (full->arena)
        arena_keep(out->arena, full->arena);
    arena_free(&full->arena);
    *full = (Snapshot){0};
    table->unsaved_bytes = 0;
}

void state_table_evict(StateTable *table) {
    write_changes(table);
    table->class->clear(table);
    hash_map_free(&table->map); // Its slots count too.
    table->map = hash_map_new();
}

void state_table_restore(StateTable *table, const HashMap *stored) {
    int64_t now_ms = clock_epoch_ms();
    size_t cursor = 0;
    for (const MapEntry *entry; (entry = hash_map_next(stored, &cursor));) {
        StateRecord record = state_record_of(entry);
        // One stored while there was no time to live has no age, and starts its life now.
        if (record.stamp == 0 && table->expiry.ttl_ms > 0)
            record.stamp = now_ms;
        if (table->context->spill)
            write_to_spill(table, &record);
        else
            table->class->adopt(table, &record);
    }
}

MapEntry *state_table_adopt(StateTable *table, const StateRecord *record, bool *added) {
    uint64_t hash = key_group_force(hash_bytes(record->key), record->key_group);
    MapEntry *entry = hash_map_obtain(table->map, record->key, hash, record->value.len, added);
    if (*added)
        state_table_note_adoption(table, entry, record);
    return entry;
}

static bool adopt_record(void *context, const StateRecord *record) {
    StateTable *table = context;
    table->class->adopt(table, record);
    return true;
}

void state_table_prefetch(const StateTable *table, const StateKey *keys, size_t count) {
    for (size_t i = 0; i < count; i++)
        hash_map_prefetch(table->map, keys[i].hash);
    for (size_t i = 0; i < count; i++) {
        const MapEntry *entry = hash_map_guess(table->map, keys[i].hash);
        if (entry)
            map_entry_prefetch(entry);
    }
}

MapEntry *state_table_find(StateTable *table, StateKey key) {
    MapEntry *entry = hash_map_find(table->map, key.key, key.hash);
    if (entry || !can_use_spill(table))
        return entry;
    if (!spill_read(table->space, key.key, adopt_record, table, &table->context->error))
        table->context->failed = true;
    return hash_map_find(table->map, key.key, key.hash);
}

MapEntry *state_table_obtain(StateTable *table, StateKey key, size_t value_size, bool *added) {
    if (table->context->spill)
        state_table_find(table, key);
    MapEntry *entry = hash_map_obtain(table->map, key.key, key.hash, value_size, added);
    state_table_note_change(table, entry);
    return entry;
}

void state_table_visit_map(StateTable *table, EntryVisitor visit, void *context) {
    size_t cursor = 0;
    for (MapEntry *entry; (entry = hash_map_next(table->map, &cursor));)
        visit(context, entry);
}

typedef struct {
    StateTable *table;
    int64_t latest_stamp; // Records that were changed after this are passed over.
    Buffer *last_key;
    size_t adopted;
} SpillWalk;

static bool walk_record(void *context, const StateRecord *record) {
    SpillWalk *walk = context;
    if (record->stamp > walk->latest_stamp)
        return true;
    walk->table->class->adopt(walk->table, record);
    walk->last_key->len = 0;
    buffer_append_str(walk->last_key, record->key);
    return ++walk->adopted < RECORDS_AT_ONCE;
}

// Goes on from the last key, since a spill is slow to pass over what has been removed.
static size_t walk_spill(StateTable *table, int64_t latest_stamp, Buffer *last_key) {
    SpillWalk walk = {table, latest_stamp, last_key};
    state_table_scan(table, buffer_str(last_key), walk_record, &walk);
    return walk.adopted;
}

void state_table_load_some(StateTable *table) {
    if (walk_spill(table, INT64_MAX, &table->walked_to) > 0 || table->walked_to.len == 0)
        return;
    table->walked_to.len = 0;
    walk_spill(table, INT64_MAX, &table->walked_to);
}

typedef struct {
    Arena *arena;
    int64_t latest_stamp;
    ARRAY(MapEntry *) entries;
} Expired;

static void list_if_expired(void *context, MapEntry *entry) {
    Expired *expired = context;
    if (entry->stamp <= expired->latest_stamp)
        ARRAY_PUSH(expired->arena, &expired->entries, entry);
}

static void expire_in_memory(StateTable *table, int64_t latest_stamp) {
    CLEANUP(arena_free) Arena *scratch = arena_new();
    Expired expired = {scratch, latest_stamp};
    table->class->visit(table, list_if_expired, &expired);
    for (size_t i = 0; i < expired.entries.count; i++) {
        if (table->expiry.before_expiry)
            table->expiry.before_expiry(table->expiry.context, expired.entries.items[i]);
        table->class->remove(table, expired.entries.items[i]);
    }
}

void state_table_expire(StateTable *table, int64_t now_ms) {
    if (table->expiry.ttl_ms == 0)
        return;
    int64_t latest_stamp = now_ms - table->expiry.ttl_ms;
    CLEANUP(buffer_free) Buffer last_key = {0};
    do {
        expire_in_memory(table, latest_stamp);
        if (table->context->spill)
            state_table_evict(table);
    } while (walk_spill(table, latest_stamp, &last_key) > 0);
}
