#include "audit/comparison.h"

#include "connectors/cdc/source.h"
#include "connectors/db/scan.h"
#include "vector/packed_row.h"

enum { MAX_MENDING_ROUNDS = 50 };

// Opening.

static Str name_of(const Node *node) {
    return node->name.len ? node->name : str_from(node->class->name);
}

static bool vet_source(const Node *source, Error *err) {
    if (source->class == &cdc_source_class) {
        const CdcConfig *config = source->config;
        return (!config->append_only && !config->skipped_kinds) ||
               FAIL(err, "%.*s does not pass on each change as it is", STR_ARG(source->name));
    }
    if (source->class != &db_scan_class)
        return FAIL(err, "its rows come from %.*s, which cannot be read by key",
                    STR_ARG(name_of(source)));
    return ((const DbScanConfig *)source->config)->bounded_column.count == 0 ||
           FAIL(err, "%.*s is read only between bounds", STR_ARG(source->name));
}

bool comparison_vet_path(const Path *path, Error *err) {
    const Node *sink = path->items[path->count - 1];
    if (sink->class != &db_sink_class)
        return FAIL(err, "it is not a database's table");
    for (size_t i = 1; i + 1 < path->count; i++)
        if (!chain_can_run(path->items[i]))
            return FAIL(err,
                        "its rows pass through %.*s, so one does not follow from one source row",
                        STR_ARG(name_of(path->items[i])));
    const DbSinkConfig *config = sink->config;
    if (!config->pipeline && config->table.key.count == 0)
        return FAIL(err, "it has no primary key");
    return vet_source(path->items[0], err);
}

static bool is_routed_here(const Copy *copy, const TableVersion *table) {
    return !table || (str_equal(table->namespace, copy->routed.namespace) &&
                      str_equal(table->name, copy->routed.name));
}

static bool add_feeders(Comparison *self, Arena *arena, const Inflow *flow,
                        const TableVersion **version, Error *err) {
    OriginLink *link = origin_link_new(arena, flow);
    Feeder feeder;
    TRY(chain_open(arena, &flow->path, flow->job, &feeder.chain, err));
    bool is_pipeline = ((const DbSinkConfig *)flow_sink(flow)->config)->pipeline != NULL;
    for (size_t i = 0; i < MAX(flow->tables.count, 1); i++) {
        TRY(origin_open(arena, flow, link, i, &feeder.origin, err));
        if (is_pipeline)
            TRY(chain_add_table(feeder.chain, feeder.origin.outlet->version, err));
        ARRAY_PUSH(arena, &self->feeders, feeder);
    }
    TableVersions targets = {0};
    if (is_pipeline)
        TRY(chain_find_targets(feeder.chain, &targets, err));
    *version = NULL;
    for (size_t i = 0; i < targets.count; i++)
        if (is_routed_here(self->copy, targets.items[i]))
            *version = targets.items[i];
    return true;
}

static bool writes_alike(const Target *target, const Inflow *flow, const TableVersion *version) {
    const DbSinkConfig *config = flow_sink(flow)->config;
    const ColumnList *written = &target->writer.config->written;
    const Schema *schema = version ? &version->schema : &config->table.schema;
    const Schema *first = &target->writer.fitting.given;
    TRY(schema->count == first->count && written->count == config->written.count &&
        column_list_covers(written, &config->written));
    for (size_t i = 0; i < schema->count; i++)
        TRY(str_equal(schema->items[i].name, first->items[i].name) &&
            type_equal(schema->items[i].type, first->items[i].type));
    return true;
}

static bool trace(Comparison *self, Arena *arena, const Inflow *flow, const TableVersion *version,
                  Origin *origin, Error *err) {
    const Target *target = self->target;
    Lineage lineage;
    TRY(lineage_trace(arena, &flow->path, origin->outlet, version, &lineage, err));
    if (lineage.filter_varies)
        return FAIL(err, "its filter depends on when or how a row is read");
    self->keeps_deleted_rows |= lineage.keeps_deleted_rows;
    for (size_t i = 0; i < target->rows.schema.count; i++) {
        self->varies[i] |= lineage.columns.items[target->writer.fitting.kept.items[i]].varies;
        if (self->varies[i] && column_list_find(&target->key, i, NULL))
            return FAIL(err, "its key depends on when or how a row is read");
    }
    return origin_trace_key(origin, arena, &lineage, target, err);
}

static bool trace_flow(Comparison *self, Arena *arena, const Inflow *flow,
                       const TableVersion *version, size_t first_feeder, Error *err) {
    if (self->target->key.count == 0)
        return FAIL(err, "it has no primary key");
    if (!writes_alike(self->target, flow, version))
        return FAIL(err, "several statements write different columns of it");
    self->keeps_deleted_rows |= ((const DbSinkConfig *)flow_sink(flow)->config)->ignores_deletes;
    for (size_t i = first_feeder; i < self->feeders.count; i++)
        TRY(trace(self, arena, flow, version, &self->feeders.items[i].origin, err));
    return true;
}

bool comparison_open(Arena *arena, const Copy *copy, Comparison *out, Error *err) {
    *out = (Comparison){copy, .is_refused = true};
    for (size_t i = 0; i < copy->flows.count; i++)
        TRY(comparison_vet_path(&copy->flows.items[i].path, err));
    out->is_refused = false;
    for (size_t i = 0; i < copy->flows.count; i++) {
        const Inflow *flow = &copy->flows.items[i];
        size_t first_feeder = out->feeders.count;
        const TableVersion *version;
        TRY(add_feeders(out, arena, flow, &version, err));
        if (i == 0) {
            TRY(target_open(arena, flow_sink(flow), flow->job, version, &out->target, err));
            if (!out->target)
                return true;
            out->varies = ARENA_ARRAY(arena, bool, out->target->rows.schema.count);
        }
        out->is_refused = !trace_flow(out, arena, flow, version, first_feeder, err);
        TRY(!out->is_refused);
    }
    return true;
}

// Reading what the sources call for.

typedef struct {
    const Comparison *comparison;
    Chain *chain;
    BatchVisitor visit;
    void *context;
} Expecting;

static bool fit_rows(void *context, const Batch *sent, Error *err) {
    const Expecting *self = context;
    if (!is_routed_here(self->comparison->copy, sent->table))
        return true;
    CLEANUP(batch_free) Batch *fitted = target_fit(self->comparison->target, sent);
    return self->visit(self->context, fitted, err);
}

static bool run_chain(void *context, const Batch *rows, Error *err) {
    return chain_run(((Expecting *)context)->chain, rows, fit_rows, context, err);
}

static bool read_expected(Comparison *self, const Batch *keys, BatchVisitor visit, void *context,
                          Error *err) {
    for (size_t i = 0; i < self->feeders.count; i++) {
        const Feeder *feeder = &self->feeders.items[i];
        Expecting expecting = {self, feeder->chain, visit, context};
        TRY(origin_read_for(&feeder->origin, keys, run_chain, &expecting, err));
    }
    return true;
}

// A server matches keys by its collation, so what it finds is paired here, byte for byte.
typedef struct {
    const Comparison *comparison;
    Arena *arena;
    PackedKeys keys;
    HashMap *positions;
    bool *is_settled;
    const Batch *expected;
    Sighting *sighting;
} Pairing;

static Pairing pairing_new(const Comparison *comparison, const Batch *keys) {
    Pairing self = {comparison, arena_new(), .positions = hash_map_new()};
    ColumnList all = column_list_range(self.arena, keys->column_count);
    self.keys = keys_pack(self.arena, keys, &all);
    self.is_settled = ARENA_ARRAY(self.arena, bool, keys->rows);
    for (uint32_t row = 0; row < keys->rows; row++)
        hash_map_obtain(self.positions, self.keys.keys[row], self.keys.hashes[row], 0, NULL)
            ->marks = row;
    return self;
}

static void pairing_free(Pairing *self) {
    arena_free(&self->arena);
    hash_map_free(&self->positions);
}

static bool rows_agree(const Comparison *self, const Batch *expected, size_t expected_row,
                       const Batch *stored, size_t stored_row) {
    for (size_t i = 0; i < expected->column_count; i++)
        TRY(self->varies[i] ||
            target_holds(self->target, i, expected, expected_row, stored, stored_row));
    return true;
}

static void add_sighted(Sighting *sighting, size_t key, const Batch *rows, size_t row) {
    size_t added = batch_add_row(sighting->rows, ROW_INSERT);
    for (size_t i = 0; i < rows->column_count; i++)
        vector_copy_value(&sighting->rows->columns[i], added, &rows->columns[i], row);
    buffer_append(&sighting->next, &sighting->first[key], sizeof(uint32_t));
    sighting->first[key] = (uint32_t)added;
}

static bool pair_rows(void *context, const Batch *rows, Error *err) {
    Pairing *self = context;
    PackedKeys keys = keys_pack(self->arena, rows, &self->comparison->target->key);
    if (self->sighting)
        arena_keep(self->sighting->rows->arena, rows->arena);
    for (size_t row = 0; row < rows->rows; row++) {
        const MapEntry *entry = hash_map_find(self->positions, keys.keys[row], keys.hashes[row]);
        if (entry && self->sighting)
            add_sighted(self->sighting, entry->marks, rows, row);
        else if (entry)
            self->is_settled[entry->marks] =
                !self->expected ||
                rows_agree(self->comparison, self->expected, entry->marks, rows, row);
    }
    return true;
}

// Searching.

typedef struct {
    Comparison *comparison;
    const Search *search;
    uint64_t rows;
} Searching;

static bool pass_suspects(Searching *self, const Pairing *pairing, size_t count, Error *err) {
    const Search *search = self->search;
    for (size_t row = 0; row < count; row++)
        if (!pairing->is_settled[row])
            TRY(search->suspect(search->context, pairing->keys.keys[row], err));
    self->rows += count;
    return true;
}

static bool search_stored_keys(void *context, const Batch *keys, Error *err) {
    Searching *self = context;
    CLEANUP(pairing_free) Pairing pairing = pairing_new(self->comparison, keys);
    return read_expected(self->comparison, keys, pair_rows, &pairing, err) &&
           pass_suspects(self, &pairing, keys->rows, err) &&
           self->search->pause(self->search->context, self->rows, err);
}

bool comparison_find_extra(Comparison *self, const Search *search, Error *err) {
    return target_read_keys(self->target, search_stored_keys, &(Searching){self, search}, err);
}

static bool search_expected_rows(void *context, const Batch *expected, Error *err) {
    Searching *self = context;
    Target *target = self->comparison->target;
    CLEANUP(batch_free) Batch *keys = batch_derive(expected, target->key.count);
    for (size_t i = 0; i < target->key.count; i++)
        keys->columns[i] = expected->columns[target->key.items[i]];
    CLEANUP(pairing_free) Pairing pairing = pairing_new(self->comparison, keys);
    pairing.expected = expected;
    return target_read_rows(target, keys, pair_rows, &pairing, err) &&
           pass_suspects(self, &pairing, keys->rows, err);
}

// The pause comes once the chain has returned, since looking again runs it too.
static bool search_source_rows(void *context, const Batch *rows, Error *err) {
    const Searching *self = ((Expecting *)context)->context;
    return run_chain(context, rows, err) &&
           self->search->pause(self->search->context, self->rows, err);
}

bool comparison_find_unmatched(Comparison *self, const Search *search, Error *err) {
    Searching searching = {self, search};
    for (size_t i = 0; i < self->feeders.count; i++) {
        const Feeder *feeder = &self->feeders.items[i];
        Expecting expecting = {self, feeder->chain, search_expected_rows, &searching};
        TRY(origin_read_all(&feeder->origin, search_source_rows, &expecting, err));
    }
    return true;
}

// Looking again.

void sighting_free(Sighting *sighting) {
    batch_free(&sighting->keys);
    batch_free(&sighting->rows);
    buffer_free(&sighting->next);
}

static uint32_t next_row(const Sighting *sighting, uint32_t row) {
    return ((const uint32_t *)sighting->next.data)[row];
}

uint64_t sighting_hash(const Comparison *self, const Sighting *sighting, size_t key) {
    CLEANUP(buffer_free) Buffer packed = {0};
    for (uint32_t row = sighting->first[key]; row != NO_ROW; row = next_row(sighting, row))
        for (size_t i = 0; i < sighting->rows->column_count; i++)
            if (!self->varies[i])
                value_pack(&packed, &sighting->rows->columns[i], row);
    return hash_bytes(buffer_str(&packed));
}

static bool see(Comparison *self, const StrList *keys, bool in_target, Sighting *out, Error *err) {
    *out = (Sighting){batch_new(&self->target->keys.schema, keys->count),
                      batch_new(&self->target->rows.schema, keys->count)};
    out->first = ARENA_ARRAY(out->keys->arena, uint32_t, keys->count);
    for (size_t key = 0; key < keys->count; key++) {
        TRY(row_unpack(&(ByteReader){keys->items[key]}, out->keys,
                       batch_add_row(out->keys, ROW_INSERT), err));
        out->first[key] = NO_ROW;
    }
    CLEANUP(pairing_free) Pairing pairing = pairing_new(self, out->keys);
    pairing.sighting = out;
    return in_target ? target_read_rows(self->target, out->keys, pair_rows, &pairing, err)
                     : read_expected(self, out->keys, pair_rows, &pairing, err);
}

bool comparison_see_expected(Comparison *self, const StrList *keys, Sighting *out, Error *err) {
    return see(self, keys, false, out, err);
}

bool comparison_see_stored(Comparison *self, const StrList *keys, Sighting *out, Error *err) {
    return see(self, keys, true, out, err);
}

bool comparison_agrees(const Comparison *self, const Sighting *expected, const Sighting *stored,
                       size_t key) {
    for (uint32_t row = expected->first[key]; row != NO_ROW; row = next_row(expected, row))
        if (rows_agree(self, expected->rows, row, stored->rows, stored->first[key]))
            return true;
    return false;
}

// Mending.

static bool write_sighted(Comparison *self, const Sighting *expected, Error *err) {
    const Target *target = self->target;
    CLEANUP(batch_free) Batch *changes = batch_new(&target->rows.schema, expected->keys->rows);
    for (size_t key = 0, position; key < expected->keys->rows; key++) {
        uint32_t found = expected->first[key];
        size_t row = batch_add_row(changes, found == NO_ROW ? ROW_DELETE : ROW_UPDATE_AFTER);
        for (size_t i = 0; i < changes->column_count; i++) {
            Vector *column = &changes->columns[i];
            if (found != NO_ROW)
                vector_copy_value(column, row, &expected->rows->columns[i], found);
            else if (column_list_find(&target->key, i, &position))
                vector_copy_value(column, row, &expected->keys->columns[position], key);
            else
                vector_set_null(column, row);
        }
    }
    return target_write(self->target, changes, err);
}

// A row that changed between its reading and our write may have been written by the job first, and
// so be stale now. One that changes after our write is sure to be written by the job again.
static bool mend_once(Comparison *self, Arena *arena, StrList *keys, Error *err) {
    CLEANUP(sighting_free) Sighting written = {0};
    CLEANUP(sighting_free) Sighting after = {0};
    CLEANUP(sighting_free) Sighting later = {0};
    TRY(comparison_see_expected(self, keys, &written, err) && write_sighted(self, &written, err));
    TRY(comparison_see_expected(self, keys, &after, err));
    StrList doubtful = {0};
    for (size_t key = 0; key < keys->count; key++) {
        uint64_t hash = sighting_hash(self, &after, key);
        if (hash == sighting_hash(self, &written, key))
            continue;
        TRY(later.keys || comparison_see_expected(self, keys, &later, err));
        if (hash == sighting_hash(self, &later, key))
            ARRAY_PUSH(arena, &doubtful, keys->items[key]);
    }
    *keys = doubtful;
    return true;
}

bool comparison_mend(Comparison *self, const StrList *keys, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    StrList left = *keys;
    for (int round = 0; left.count > 0 && round < MAX_MENDING_ROUNDS; round++)
        TRY(mend_once(self, arena, &left, err));
    return left.count == 0 || FAIL(err, "%zu rows changed each time they were mended", left.count);
}
