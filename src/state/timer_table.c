// An entry's stored key is its time, in eight bytes that sort as the times do, and then its key.
// The entries in memory also form a binary heap, and each has its place there as its stamp.
#include "state/timer_table.h"

#include <endian.h>

enum { RECORDS_AT_ONCE = 2048 };

#define SIGN_BIT (UINT64_C(1) << 63)

typedef struct {
    int64_t time_ms;
    MapEntry *entry;
} Timer;

struct TimerTable {
    StateTable base;
    Timer *heap;
    size_t count;
    size_t capacity;
    // Unless all are in memory, the spill may hold more entries from `base.walked_to` on.
    bool all_in_memory;
    size_t loaded;
};

static int64_t time_of(Str stored_key) {
    uint64_t bytes;
    memcpy(&bytes, stored_key.data, sizeof bytes);
    return (int64_t)(be64toh(bytes) ^ SIGN_BIT);
}

static void write_key(Buffer *out, int64_t time_ms, Str key) {
    uint64_t bytes = htobe64((uint64_t)time_ms ^ SIGN_BIT);
    out->len = 0;
    buffer_append(out, &bytes, sizeof bytes);
    buffer_append_str(out, key);
}

static StateKey stored_key(TimerTable *table, int64_t time_ms, StateKey key) {
    write_key(&table->base.key, time_ms, key.key);
    Str stored = buffer_str(&table->base.key);
    return (StateKey){stored, key_group_force(hash_bytes(stored), key_group_of(key.hash))};
}

int64_t timer_entry_time(const MapEntry *entry) {
    return time_of(map_entry_key(entry));
}

StateKey timer_entry_key(const MapEntry *entry) {
    Str key = str_slice(map_entry_key(entry), sizeof(int64_t), entry->key_size);
    return (StateKey){key, key_group_force(hash_bytes(key), key_group_of(entry->hash))};
}

static void put(TimerTable *table, size_t place, Timer timer) {
    table->heap[place] = timer;
    timer.entry->stamp = (int64_t)place;
}

// Fills a hole in the heap.
static void settle(TimerTable *table, size_t hole, Timer timer) {
    const Timer *heap = table->heap;
    for (; hole > 0 && heap[(hole - 1) / 2].time_ms > timer.time_ms; hole = (hole - 1) / 2)
        put(table, hole, heap[(hole - 1) / 2]);
    for (size_t child; (child = hole * 2 + 1) < table->count; hole = child) {
        child += child + 1 < table->count && heap[child + 1].time_ms < heap[child].time_ms;
        if (heap[child].time_ms >= timer.time_ms)
            break;
        put(table, hole, heap[child]);
    }
    put(table, hole, timer);
}

static void add_to_heap(TimerTable *table, MapEntry *entry) {
    if (table->count == table->capacity) {
        table->capacity = table->capacity * 2 + 1;
        table->base.bytes_outside_map = table->capacity * sizeof(Timer);
        table->heap = memory_resize(table->heap, table->base.bytes_outside_map);
    }
    table->count++;
    settle(table, table->count - 1, (Timer){timer_entry_time(entry), entry});
}

void timer_table_prefetch(TimerTable *table, int64_t time_ms, StateKey key) {
    hash_map_prefetch(table->base.map, stored_key(table, time_ms, key).hash);
}

MapEntry *timer_table_find(TimerTable *table, int64_t time_ms, StateKey key) {
    return state_table_find(&table->base, stored_key(table, time_ms, key));
}

MapEntry *timer_table_change(TimerTable *table, int64_t time_ms, StateKey key, size_t value_size,
                             bool *added) {
    bool is_new;
    MapEntry *entry =
        state_table_obtain(&table->base, stored_key(table, time_ms, key), value_size, &is_new);
    if (is_new)
        add_to_heap(table, entry);
    if (added)
        *added = is_new;
    return entry;
}

void timer_table_set_value(TimerTable *table, MapEntry *entry, Str value) {
    hash_map_set_value(table->base.map, entry, value);
    state_table_note_change(&table->base, entry);
}

void timer_table_append_value(TimerTable *table, MapEntry *entry, Str more) {
    hash_map_append_value(table->base.map, entry, more);
    state_table_note_change(&table->base, entry);
}

void timer_table_remove(TimerTable *table, MapEntry *entry) {
    Timer last = table->heap[--table->count];
    if (last.entry != entry)
        settle(table, (size_t)entry->stamp, last);
    state_table_note_removal(&table->base, entry);
    hash_map_remove(table->base.map, entry);
}

static MapEntry *adopt(StateTable *table, const StateRecord *record) {
    bool added;
    MapEntry *entry = state_table_adopt(table, record, &added);
    if (added)
        add_to_heap((TimerTable *)table, entry);
    return entry;
}

static bool load_record(void *context, const StateRecord *record) {
    TimerTable *table = context;
    if (table->loaded++ < RECORDS_AT_ONCE) {
        adopt(&table->base, record);
        return true;
    }
    table->all_in_memory = false;
    table->base.walked_to.len = 0;
    buffer_append_str(&table->base.walked_to, record->key);
    return false;
}

static int64_t earliest_spilled_ms(const TimerTable *table) {
    Str walked_to = buffer_str(&table->base.walked_to);
    return walked_to.len > 0 ? time_of(walked_to) : INT64_MIN;
}

static bool spill_comes_first(const TimerTable *table) {
    return table->base.context->spill && !table->all_in_memory &&
           (table->count == 0 || earliest_spilled_ms(table) < table->heap[0].time_ms);
}

MapEntry *timer_table_due(TimerTable *table, int64_t now_ms) {
    while (spill_comes_first(table) && earliest_spilled_ms(table) <= now_ms) {
        table->all_in_memory = true;
        table->loaded = 0;
        state_table_scan(&table->base, buffer_str(&table->base.walked_to), load_record, table);
    }
    return table->count > 0 && table->heap[0].time_ms <= now_ms ? table->heap[0].entry : NULL;
}

static void clear(StateTable *base) {
    TimerTable *table = (TimerTable *)base;
    if (table->count > 0) {
        int64_t earliest_ms = table->heap[0].time_ms;
        if (!table->all_in_memory)
            earliest_ms = MIN(earliest_ms, earliest_spilled_ms(table));
        write_key(&base->walked_to, earliest_ms, (Str){0});
        table->all_in_memory = false;
    }
    free(table->heap);
    table->heap = NULL;
    table->count = 0;
    table->capacity = 0;
    base->bytes_outside_map = 0;
    hash_map_clear(base->map);
}

// Its entries do not expire, so it needs neither `remove` nor `visit`.
const StateTableClass timer_table_class = {
    .size = sizeof(TimerTable),
    .adopt = adopt,
    .clear = clear,
};
