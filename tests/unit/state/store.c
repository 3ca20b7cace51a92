#include "check.h"

#include <sys/stat.h>

#include "state/key_group.h"
#include "state/ordered_table.h"
#include "state/sqlite_file.h"
#include "state/store.h"

enum { STATE_ID = 7, KEYS = 500 };

static Str store_path(void) {
    return str_format(check_arena(), "%s/job.db", check_folder());
}

static Store *open_store(void) {
    static StoredNode node = {.state_id = STATE_ID, .name = {"node", 4}};
    Store *store;
    Error err;
    CHECK_OK(store_open(store_path(), &store, &err), err);
    store_adopt(store, 1, (StoredNodes){.items = &node, .count = 1});
    return store;
}

static bool restore(Store *store, KeyedTable *table, Error *err) {
    for (uint32_t group = 0; group < KEY_GROUP_COUNT; group++)
        TRY(store_read_group(store, (GroupId){STATE_ID, 0, group}, keyed_table_map(table), err));
    keyed_table_mark_restored(table);
    return true;
}

static KeyedTable *restored_table(Store *store) {
    KeyedTable *table = keyed_table_new((KeyedTableConfig){.checkpointed = true});
    Error err;
    CHECK_OK(restore(store, table, &err), err);
    return table;
}

static void checkpoint(Store *store, KeyedTable *table) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    Snapshot snapshot = {.arena = arena};
    keyed_table_snapshot(table, (GroupId){.state_id = STATE_ID}, &snapshot);
    Error err;
    CHECK_OK(store_write(store, store_summary(store)->epoch + 1, &snapshot, 1, &err), err);
}

static Str key_of(const uint32_t *number) {
    return (Str){(const char *)number, sizeof *number};
}

// A value of 0 removes the key.
static void set(KeyedTable *table, uint32_t number, int value, size_t size) {
    MapEntry *entry =
        keyed_table_change(table, key_of(&number), hash_bytes(key_of(&number)), size, NULL);
    *(int *)entry->value = value;
    if (value == 0)
        keyed_table_remove(table, entry);
}

TEST(a_table_comes_back_as_it_was_at_its_last_checkpoint) {
    int wanted[KEYS] = {0};
    unsigned seed = 2;
    for (int run = 0; run < 4; run++) {
        CLEANUP(store_free) Store *store = open_store();
        CLEANUP(keyed_table_free) KeyedTable *table = restored_table(store);
        for (uint32_t number = 0; number < KEYS; number++) {
            Str key = key_of(&number);
            const MapEntry *entry = hash_map_find(keyed_table_map(table), key, hash_bytes(key));
            CHECK_INT(entry ? *(int *)entry->value : 0, wanted[number]);
        }
        for (int step = 1; step <= 8 * KEYS; step++) {
            uint32_t number = (uint32_t)rand_r(&seed) % KEYS;
            wanted[number] = rand_r(&seed) % 3;
            set(table, number, wanted[number], 2000);
            if (step % KEYS == 0)
                checkpoint(store, table);
        }
        set(table, 0, -1, 2000); // Never checkpointed.
    }
}

TEST(compaction_keeps_the_file_small) {
    enum { VALUE_BYTES = 20000, CHECKPOINTS = 100 };
    Store *store = open_store();
    CLEANUP(keyed_table_free) KeyedTable *table = restored_table(store);
    for (int i = 1; i <= CHECKPOINTS; i++) {
        set(table, 1, i, VALUE_BYTES);
        checkpoint(store, table);
    }
    store_free(&store);
    struct stat status;
    CHECK(stat(store_path().data, &status) == 0);
    CHECK(status.st_size < 10 * VALUE_BYTES);
}

TEST(a_checkpoint_that_changes_nothing_is_not_written) {
    CLEANUP(store_free) Store *store = open_store();
    CLEANUP(keyed_table_free) KeyedTable *table = restored_table(store);
    checkpoint(store, table);
    checkpoint(store, table);
    CHECK_INT(store_summary(store)->epoch, 1);
}

static void check_refused_after(const char *tampering, const char *complaint) {
    Store *store = open_store();
    KeyedTable *table = restored_table(store);
    for (uint32_t number = 0; number < 10; number++)
        set(table, number, 1, sizeof(int));
    checkpoint(store, table);
    keyed_table_free(&table);
    store_free(&store);

    sqlite3 *file;
    Error err;
    CHECK(sqlite3_open(store_path().data, &file) == SQLITE_OK);
    CHECK_OK(sqlite_run(file, tampering, SQL_NO_VALUES, &err), err);
    sqlite3_close(file);

    table = keyed_table_new((KeyedTableConfig){0});
    bool accepted = store_open(store_path(), &store, &err) && restore(store, table, &err);
    keyed_table_free(&table);
    store_free(&store);
    CHECK(!accepted);
    CHECK_CONTAINS(err.message, complaint);
    CHECK_CONTAINS(err.message, "job.db");
}

TEST(a_changed_block_is_refused) {
    check_refused_after("UPDATE keyed_state SET block = x'010100' WHERE sequence = 3",
                        "bad checksum");
}

TEST(a_lost_block_is_refused) {
    check_refused_after("DELETE FROM keyed_state WHERE sequence = 3", "missing");
}

TEST(a_newer_format_is_refused) {
    check_refused_after("PRAGMA user_version = 999", "version 999");
}

TEST(another_kind_of_file_is_refused) {
    check_refused_after("PRAGMA application_id = 1", "not a Millrace checkpoint");
}

static void check_ends(const OrderedTable *table, OrderedKey key, const bool *present) {
    const bool *first = memchr(present, true, UINT8_MAX + 1);
    const bool *last = memrchr(present, true, UINT8_MAX + 1);
    CHECK((first != NULL) == (ordered_table_first(table, key) != NULL));
    if (first) {
        CHECK_INT(*(uint8_t *)ordered_table_first(table, key)->value, first - present);
        CHECK_INT(*(uint8_t *)ordered_table_last(table, key)->value, last - present);
    }
}

TEST(ordered_entries_keep_their_order_across_restores) {
    enum { OWNERS = 40 };
    bool present[OWNERS][UINT8_MAX + 1] = {0};
    unsigned seed = 3;
    for (int run = 0; run < 3; run++) {
        CLEANUP(store_free) Store *store = open_store();
        CLEANUP(keyed_table_free) KeyedTable *rows = restored_table(store);
        CLEANUP(ordered_table_free) OrderedTable *table = ordered_table_new(rows);
        for (int step = 0; step < 5000; step++) {
            uint32_t owner = (uint32_t)rand_r(&seed) % OWNERS;
            OrderedKey key = {key_of(&owner), hash_bytes(key_of(&owner))};
            check_ends(table, key, present[owner]);
            uint8_t rank = (uint8_t)(rand_r(&seed) % (owner * 6 + 1));
            bool added;
            MapEntry *entry = ordered_table_change(table, key, (Str){(char *)&rank, 1}, 1, &added);
            *(uint8_t *)entry->value = rank;
            CHECK(added == !present[owner][rank]);
            present[owner][rank] = added;
            if (!added)
                ordered_table_remove(table, key, entry);
        }
        checkpoint(store, rows);
    }
}
