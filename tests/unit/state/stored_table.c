#include "stored_table.h"

#include "check.h"

Str stored_table_path(void) {
    return str_format(check_arena(), "%s/job.db", check_folder());
}

void *stored_table_open(StoredTable *self, const StateTableClass *class, StateExpiry expiry,
                        bool spills) {
    static StoredNode node = {.state_id = STORED_TABLE_ID, .name = {"node", 4}};
    *self = (StoredTable){.context.checkpointed = true};
    Error err;
    CHECK_OK(store_open(stored_table_path(), &self->store, &err), err);
    store_adopt(self->store, 1, (StoredNodes){.items = &node, .count = 1});
    Str folder = str_format(check_arena(), "%s/spill", check_folder());
    if (spills)
        CHECK_OK(spill_open(folder.data, 1 << 20, &self->context.spill, &err), err);

    self->table = state_table_new(class, &self->context, expiry);
    CLEANUP(hash_map_free) HashMap *entries = hash_map_new();
    for (GroupId id = {STORED_TABLE_ID}; id.key_group < KEY_GROUP_COUNT; id.key_group++)
        CHECK_OK(store_read_group(self->store, id, entries, &err), err);
    state_table_restore(self->table, entries);
    return self->table;
}

void stored_table_checkpoint(StoredTable *self) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    Snapshot snapshot = {.arena = arena};
    state_table_snapshot(self->table, (GroupId){STORED_TABLE_ID}, &snapshot);
    Error err;
    uint64_t epoch = store_summary(self->store)->epoch + 1;
    CHECK_OK(store_write(self->store, epoch, &snapshot, 1, &err), err);
}

void stored_table_close(StoredTable *self) {
    CHECK_OK(!self->context.failed, self->context.error);
    state_table_free(&self->table);
    spill_free(&self->context.spill);
    store_free(&self->store);
}
