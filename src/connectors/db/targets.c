#include "connectors/db/targets.h"

#include "base/clock.h"
#include "connectors/db/evolution.h"
#include "connectors/db/table.h"

// Each takes a savepoint, of which PostgreSQL keeps this many at hand.
enum { MAX_TABLES_IN_A_TRANSACTION = 64 };

typedef struct {
    Arena *arena; // NULL unless the writer is open.
    Str version;  // Packed.
    int64_t stale_ms;
    DbWriter writer;
} Target;

static const DbSinkConfig *config_of(const DbTargets *targets) {
    return targets->owner->node->config;
}

void db_targets_free(DbTargets *targets) {
    size_t cursor = 0;
    for (MapEntry *entry; targets->tables && (entry = hash_map_next(targets->tables, &cursor));)
        arena_free(&((Target *)entry->value)->arena);
    hash_map_free(&targets->tables);
}

static Target *target_of(DbTargets *targets, Str id) {
    if (!targets->tables)
        targets->tables = hash_map_new();
    return hash_map_obtain(targets->tables, id, hash_bytes(id), sizeof(Target), NULL)->value;
}

static bool declare(const DbSinkConfig *config, Arena *arena, Str packed, DbDeclaration *out,
                    Error *err) {
    *out = config->table;
    if (!config->pipeline)
        return true;
    CLEANUP(table_version_free) TableVersion *version = NULL;
    TRY(table_version_unpack(&(ByteReader){packed}, &version, err));
    arena_keep(arena, version->arena);
    return db_declare_version(arena, config, version, out, err);
}

static bool open_target(DbTargets *targets, DbConnection *connection, Str version, bool may_create,
                        Target *target, Error *err) {
    const DbSinkConfig *config = config_of(targets);
    arena_free(&target->arena);
    CLEANUP(arena_free) Arena *arena = arena_new();
    DbDeclaration declared;
    const DbTable *table;
    TRY(declare(config, arena, version, &declared, err));
    TRY(db_table_find(connection, arena, &declared, may_create, &table, err));
    TRY(db_writer_open(&target->writer, targets->owner, arena, declared, table, err));
    target->arena = arena_retain(arena);
    target->version = str_copy(arena, version);
    target->stale_ms =
        config->definition_ttl_ms ? clock_after_ms(config->definition_ttl_ms) : INT64_MAX;
    return true;
}

bool db_targets_open(DbTargets *targets, DbConnection *connection, const DbTable **out,
                     Error *err) {
    Target *target = target_of(targets, STR(""));
    TRY(open_target(targets, connection, STR(""), config_of(targets)->creates_table, target, err));
    *out = target->writer.target.table;
    return true;
}

// Some sections of a block, and once they are found, their writers.
typedef struct {
    DbTargets *targets;
    size_t count;
    DbSection sections[MAX_TABLES_IN_A_TRANSACTION];
    DbWriter *writers[MAX_TABLES_IN_A_TRANSACTION];
} Group;

static bool read_group(ByteReader *block, DbShare share, Group *group, Error *err) {
    group->count = 0;
    while (byte_reader_left(block) > 0 && group->count < MAX_TABLES_IN_A_TRANSACTION) {
        DbSection *section = &group->sections[group->count];
        TRY(db_section_read(block, section, err));
        group->count += db_share_of(section->table_id, share.count) == share.number;
    }
    return true;
}

static bool find_writers(DbConnection *connection, void *context, Error *err) {
    Group *group = context;
    for (size_t i = 0; i < group->count; i++) {
        const DbSection *section = &group->sections[i];
        Target *target = target_of(group->targets, section->table_id);
        if (!target->arena || !str_equal(target->version, section->version) ||
            clock_steady_ms() >= target->stale_ms)
            TRY(open_target(group->targets, connection, section->version, false, target, err));
        group->writers[i] = &target->writer;
    }
    return true;
}

static bool stage_group(DbConnection *connection, void *context, Error *err) {
    const Group *group = context;
    for (size_t i = 0; i < group->count; i++)
        TRY(db_writer_stage(group->writers[i], connection, group->sections[i].changes, err));
    return true;
}

static bool write_together(DbConnection *connection, void *context, Error *err) {
    return db_in_transaction(connection, stage_group, context, err);
}

static bool can_write_together(const Group *group) {
    for (size_t i = 0; i < group->count; i++)
        TRY(group->writers[i]->target.table->transactional);
    return group->count > 1;
}

// A commit costs the server a flush of its log, so tables share one. Only after a refusal do they
// go singly, so that the rows before the refused one are written.
static bool write_group(DbConnection *connection, Group *group, Error *err) {
    Operator *owner = group->targets->owner;
    DbRetries retries = config_of(group->targets)->retries;
    TRY(db_retry(connection, owner, retries, find_writers, group, err));
    if (can_write_together(group)) {
        if (db_retry(connection, owner, retries, write_together, group, err))
            return true;
        TRY(db_was_refused(connection, err));
    }
    for (size_t i = 0; i < group->count; i++)
        TRY(db_writer_write(group->writers[i], connection, group->sections[i].changes, err));
    return true;
}

bool db_targets_write(DbTargets *targets, DbConnection *connection, Str block, DbShare share,
                      Error *err) {
    Group group = {targets};
    for (ByteReader reader = {block}; byte_reader_left(&reader) > 0;) {
        TRY(read_group(&reader, share, &group, err));
        TRY(group.count == 0 || write_group(connection, &group, err));
    }
    return true;
}

bool db_targets_stage(DbTargets *targets, DbConnection *connection, Str block, Error *err) {
    Group group = {targets};
    for (ByteReader reader = {block}; byte_reader_left(&reader) > 0;) {
        TRY(read_group(&reader, (DbShare){0, 1}, &group, err));
        TRY(find_writers(connection, &group, err) && stage_group(connection, &group, err));
    }
    return true;
}

bool db_targets_change(DbTargets *targets, DbConnection *connection, Str block, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    ByteReader reader = {block};
    Str id;
    SchemaChange change;
    TRY(byte_reader_sized(&reader, &id, err) && schema_change_unpack(&reader, arena, &change, err));
    arena_free(&target_of(targets, id)->arena);
    hash_map_remove(targets->tables, hash_map_find(targets->tables, id, hash_bytes(id)));
    return db_change_apply(targets->owner, connection, &change, err);
}
