#include "pipeline/router.h"

#include "base/log.h"
#include "pipeline/fitting.h"
#include "pipeline/table_map.h"
#include "runtime/dead_letter.h"
#include "runtime/state_version.h"

enum { STATE_VERSION = 1 };

typedef struct {
    TableVersion *version; // NULL until a source arrives, and once it is dropped.
    uint64_t first_source; // A hash of its name.
    bool is_merged;        // It has had another source too.
    bool is_announced;
} Target;

typedef struct {
    Target *target;
    Fitting *fitting; // Made when rows first need it.
} Link;

typedef struct {
    uint64_t shape; // What its targets were last made fit for; 0 if nothing.
    Link *links;    // Only once the source has named it in this run.
    size_t link_count;
    uint64_t targets_hash; // Of their names.
} Source;

typedef struct {
    Operator base;
    HashMap *sources;
    HashMap *targets;
    Link *link;         // The one that rows are being fitted for.
    Buffer unannounced; // Target pointers, in the order of their arrival.
    Buffer state;       // As last written; empty once anything has changed.
} Router;

static const RouterConfig *config_of(const Router *self) {
    return self->base.node->config;
}

static void make_maps(Router *self) {
    if (self->sources)
        return;
    self->sources = hash_map_new();
    self->targets = hash_map_new();
}

static MapEntry *source_entry(Router *self, const TableVersion *table) {
    return table_map_obtain(self->sources, table->namespace, table->name, sizeof(Source));
}

static Target *target_named(Router *self, Str namespace, Str name) {
    return table_map_obtain(self->targets, namespace, name, sizeof(Target))->value;
}

static void forget_fittings(Source *source) {
    for (size_t i = 0; i < source->link_count; i++)
        fitting_free(&source->links[i].fitting);
}

static void unlink_source(Source *source) {
    forget_fittings(source);
    free(source->links);
    source->links = NULL;
    source->link_count = 0;
}

// With the targets and the policy, so that a run with others makes up for what was missed.
static uint64_t hash_shape(const Router *self, const Source *source, const TableVersion *table) {
    CLEANUP(buffer_free) Buffer bytes = {0};
    table_version_pack(&bytes, table);
    buffer_append_varint(&bytes, source->targets_hash);
    buffer_append_varint(&bytes, config_of(self)->policy.behavior);
    buffer_append_varint(&bytes, config_of(self)->policy.wanted);
    return hash_bytes(buffer_str(&bytes)) | 1;
}

static uint64_t hash_names(const TargetNames *names) {
    CLEANUP(buffer_free) Buffer bytes = {0};
    for (size_t i = 0; i < names->count; i++) {
        buffer_append_sized(&bytes, names->items[i].namespace);
        buffer_append_sized(&bytes, names->items[i].name);
    }
    return hash_bytes(buffer_str(&bytes));
}

// Steps.

// A new target waits for the source's other tables, so that it is created wide enough for them all.
static bool announce_targets(Operator *base, Error *err) {
    Router *self = (Router *)base;
    CLEANUP(buffer_free) Buffer waiting = self->unannounced;
    self->unannounced = (Buffer){0};
    for (size_t i = 0; i < waiting.len / sizeof(Target *); i++) {
        Target *target = ((Target **)waiting.data)[i];
        target->is_announced = true;
        SchemaChange create = {.kind = SCHEMA_CREATE_TABLE, .after = target->version};
        if (config_of(self)->policy.wanted & 1U << SCHEMA_CREATE_TABLE)
            TRY(operator_emit_schema_change(base, &create, err));
    }
    return true;
}

static Evolution start_evolution(const Router *self, Arena *arena, const Target *target) {
    arena_keep(arena, target->version->arena);
    SchemaPolicy policy = config_of(self)->policy;
    if (!target->is_announced)
        policy = (SchemaPolicy){BEHAVIOR_EVOLVE, ~0U};
    return (Evolution){arena, policy, target->version, target->is_announced};
}

static bool take_steps(Router *self, Target *target, const Evolution *evolution, Error *err) {
    Arena *arena = evolution->arena;
    const char *name = table_version_name(arena, target->version).data;
    for (size_t i = 0; i < evolution->skipped.count; i++)
        log_info("table \"%s\": skipping the change \"%s\"", name,
                 schema_change_describe(arena, &evolution->skipped.items[i]).data);
    for (size_t i = 0; target->is_announced && i < evolution->steps.count; i++)
        TRY(operator_emit_schema_change(&self->base, &evolution->steps.items[i], err));
    table_version_free(&target->version);
    if (evolution->target)
        target->version = table_version_retain(evolution->target);
    return true;
}

static bool blame(const TableVersion *target, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    return WITH_CONTEXT(err, "table \"%s\"", table_version_name(arena, target).data);
}

// A source's arrival.

static void start_target(Router *self, Target *target, TargetName name, const TableVersion *source,
                         uint64_t source_hash) {
    TableVersion draft = *source;
    draft.namespace = name.namespace;
    draft.name = name.name;
    *target = (Target){table_version_copy(&draft), source_hash};
    buffer_append(&self->unannounced, &target, sizeof(Target *));
    operator_wake(&self->base);
}

// A shard that cannot be fitted is refused before it has changed the target.
static bool merge_shard(const Router *self, Evolution *evolution, const TableVersion *shard,
                        bool extends_key, Error *err) {
    CLEANUP(fitting_free) Fitting *trial = NULL;
    TRY(fitting_new(shard, evolution->target, self->base.job->time_zone, &trial, err));
    TRY(evolution_merge(evolution, shard, err));
    if (extends_key)
        return evolution_extend_key(evolution, shard, err);
    if (evolution->target->key.count > 0 && !key_is_within(shard, evolution->target))
        log_warning("table \"%s\" has a key column that \"%s\" leaves out of its key, so its rows "
                    "may overwrite each other there",
                    table_version_name(evolution->arena, shard).data,
                    table_version_name(evolution->arena, evolution->target).data);
    return true;
}

static bool join_target(Router *self, Arena *arena, Target *target, const TableVersion *source,
                        bool is_first, Error *err) {
    Evolution evolution = start_evolution(self, arena, target);
    bool is_planned = target->is_merged ? merge_shard(self, &evolution, source, is_first, err)
                                        : evolution_adopt(&evolution, source, err);
    return is_planned ? take_steps(self, target, &evolution, err) : blame(target->version, err);
}

static bool add_source(Router *self, Arena *arena, const TableVersion *table, Error *err) {
    MapEntry *entry = source_entry(self, table);
    Source *source = entry->value;
    TargetNames names;
    TRY(routes_follow(arena, &config_of(self)->routes, table, &names, err));
    unlink_source(source);
    source->links = memory_alloc(names.count * sizeof(Link));
    source->targets_hash = hash_names(&names);
    uint64_t shape = hash_shape(self, source, table);
    for (size_t i = 0; i < names.count; i++) {
        Target *target = target_named(self, names.items[i].namespace, names.items[i].name);
        source->links[source->link_count++] = (Link){target};
        if (!target->version) {
            start_target(self, target, names.items[i], table, entry->hash);
            if (source->shape)
                log_warning("table \"%s\" now goes to \"%s\", which gets only its later changes; "
                            "--resnapshot would copy its rows again",
                            table_version_name(arena, table).data,
                            table_version_name(arena, target->version).data);
            continue;
        }
        bool is_first = target->first_source == entry->hash;
        target->is_merged |= !is_first;
        if (target->is_merged || source->shape != shape)
            TRY(join_target(self, arena, target, table, is_first, err));
    }
    source->shape = shape;
    return true;
}

// Its later changes.

static bool change_target(Router *self, Arena *arena, Target *target, const SchemaChange *change,
                          Error *err) {
    Evolution evolution = start_evolution(self, arena, target);
    bool is_planned = true;
    if (!target->is_merged)
        is_planned = evolution_follow(&evolution, change, err);
    else if (change->kind == SCHEMA_ALTER_TABLE)
        is_planned = merge_shard(self, &evolution, change->after,
                                 !key_is_within(change->after, change->before), err);
    return is_planned ? take_steps(self, target, &evolution, err) : blame(target->version, err);
}

static bool router_change(Operator *base, const SchemaChange *change, Error *err) {
    Router *self = (Router *)base;
    CLEANUP(arena_free) Arena *arena = arena_new();
    self->state.len = 0;
    if (change->kind == SCHEMA_CREATE_TABLE)
        return add_source(self, arena, change->after, err);
    TRY(announce_targets(base, err));
    MapEntry *entry = source_entry(self, schema_change_table(change));
    Source *source = entry->value;
    forget_fittings(source);
    for (size_t i = 0; i < source->link_count; i++)
        TRY(change_target(self, arena, source->links[i].target, change, err));
    if (change->after) {
        source->shape = hash_shape(self, source, change->after);
    } else {
        unlink_source(source);
        hash_map_remove(self->sources, entry);
    }
    return true;
}

// Rows.

static bool fit(Operator *base, const Batch *input, Batch **out, Error *err) {
    return fitting_apply(((Router *)base)->link->fitting, input, out, err);
}

static bool send_rows(Router *self, Link *link, const Batch *input, Error *err) {
    const TableVersion *target = link->target->version;
    if (link->fitting && link->fitting->target != target)
        fitting_free(&link->fitting);
    self->link = link;
    CLEANUP(batch_free) Batch *output = NULL;
    if ((!link->fitting &&
         !fitting_new(input->table, target, self->base.job->time_zone, &link->fitting, err)) ||
        !dead_letter_work(&self->base, fit, input, &output, err))
        return blame(target, err);
    return !output || operator_emit(&self->base, output, err);
}

static bool router_push(Operator *base, const Batch *input, Error *err) {
    Router *self = (Router *)base;
    TRY(announce_targets(base, err));
    Source *source = source_entry(self, input->table)->value;
    ASSERT(source->link_count > 0);
    for (size_t i = 0; i < source->link_count; i++)
        TRY(send_rows(self, &source->links[i], input, err));
    return true;
}

// State.

static void pack_state(const Router *self, Buffer *out) {
    buffer_append_varint(out, STATE_VERSION);
    buffer_append_varint(out, hash_map_count(self->sources));
    size_t cursor = 0;
    for (MapEntry *entry; (entry = hash_map_next(self->sources, &cursor));) {
        buffer_append_sized(out, map_entry_key(entry));
        buffer_append_le(out, ((const Source *)entry->value)->shape, sizeof(uint64_t));
    }
    cursor = 0;
    for (MapEntry *entry; (entry = hash_map_next(self->targets, &cursor));) {
        const Target *target = entry->value;
        if (!target->version)
            continue;
        table_version_pack(out, target->version);
        buffer_append_le(out, target->first_source, sizeof(uint64_t));
        buffer_append_varint(out, target->is_merged);
    }
}

static bool router_snapshot(Operator *base, uint64_t epoch, Buffer *out, Error *err) {
    Router *self = (Router *)base;
    ASSERT(self->unannounced.len == 0); // A task wakes its operators before it lets a barrier in.
    if (self->state.len == 0)
        pack_state(self, &self->state);
    buffer_append_str(out, buffer_str(&self->state));
    return true;
}

static bool restore_target(Router *self, ByteReader *state, Error *err) {
    CLEANUP(table_version_free) TableVersion *version = NULL;
    uint64_t first_source;
    uint64_t is_merged;
    TRY(table_version_unpack(state, &version, err));
    TRY(byte_reader_le(state, sizeof(uint64_t), &first_source, err));
    TRY(byte_reader_varint(state, &is_merged, err));
    *target_named(self, version->namespace, version->name) =
        (Target){table_version_retain(version), first_source, is_merged, .is_announced = true};
    return true;
}

static bool router_restore(Operator *base, ByteReader *state, Error *err) {
    Router *self = (Router *)base;
    make_maps(self);
    TRY(state_version_check(state, STATE_VERSION, err));
    uint64_t source_count;
    TRY(byte_reader_varint(state, &source_count, err));
    for (uint64_t i = 0; i < source_count; i++) {
        Str key;
        TRY(byte_reader_sized(state, &key, err));
        Source *source =
            hash_map_obtain(self->sources, key, hash_bytes(key), sizeof(Source), NULL)->value;
        TRY(byte_reader_le(state, sizeof(uint64_t), &source->shape, err));
    }
    while (byte_reader_left(state) > 0)
        TRY(restore_target(self, state, err));
    return true;
}

static bool router_open(Operator *base, Error *err) {
    make_maps((Router *)base);
    return true;
}

static void router_close(Operator *base) {
    Router *self = (Router *)base;
    size_t cursor = 0;
    for (MapEntry *entry; self->sources && (entry = hash_map_next(self->sources, &cursor));)
        unlink_source(entry->value);
    cursor = 0;
    for (MapEntry *entry; self->targets && (entry = hash_map_next(self->targets, &cursor));)
        table_version_free(&((Target *)entry->value)->version);
    hash_map_free(&self->sources);
    hash_map_free(&self->targets);
    buffer_free(&self->unannounced);
    buffer_free(&self->state);
}

const OperatorClass router_class = {
    .name = "Route",
    .size = sizeof(Router),
    .restore = router_restore,
    .open = router_open,
    .push = router_push,
    .schema_change = router_change,
    .wake = announce_targets,
    .snapshot = router_snapshot,
    .finish = announce_targets,
    .close = router_close,
};
