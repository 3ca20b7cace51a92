#include "connectors/cdc/block_builder.h"

#include "base/log.h"
#include "connectors/cdc/transaction.h"

typedef struct {
    uint64_t id;
    LogLayout *layout; // NULL if its rows are to be skipped.
    bool doubtful;     // Its rows may have an older shape, and then the snapshot has them.
} BoundTable;

static void unbind_tables(BlockBuilder *builder) {
    BoundTable *tables = (BoundTable *)builder->tables.data;
    for (size_t i = 0; i < builder->tables.len / sizeof *tables; i++)
        log_layout_free(&tables[i].layout);
    builder->tables.len = 0;
}

void block_builder_free(BlockBuilder *builder) {
    unbind_tables(builder);
    log_block_free(&builder->block);
    buffer_free(&builder->tables);
    buffer_free(&builder->scratch);
}

LogBlock *block_builder_block(BlockBuilder *builder) {
    if (!builder->block)
        builder->block = log_block_new();
    return builder->block;
}

static bool tolerate(FaultMode mode, const Error *err) {
    if (mode == FAULT_WARN)
        log_warning("%s; skipping its rows", err->message);
    return mode != FAULT_FAIL;
}

static bool bind_table(BlockBuilder *builder, const Commit *commit, const TableMapEvent *map,
                       BoundTable *bound, Error *err) {
    const CdcConfig *config = builder->source->config;
    TrackedTable *table = schema_history_find(builder->history, map->name);
    if (!table && !commit->replayed)
        TRY(schema_history_learn(builder->history, map->name, &table, err));
    if (!table) {
        error_set(err, (Span){0}, "the log has rows of " TABLE_FORMAT ", whose definition is gone",
                  TABLE_ARG(map->name));
        error_hint(err, "Start the job after the table was dropped, or before it was created.");
        return commit->replayed || tolerate(config->on_bad_schema, err);
    }
    bool early = commit->mark <= table->since;
    bound->doubtful = commit->replayed || (early && table->in_snapshot);
    table->was_used |= early;
    if (!log_layout_serves(table->layout, map)) {
        log_layout_free(&table->layout);
        if (!log_layout_new(builder->source, table->schema, map, builder->snapshot_tables,
                            !early || table->in_snapshot, &table->layout, err))
            return !err->retryable && (bound->doubtful || tolerate(config->on_bad_schema, err));
    }
    bound->layout = table->layout;
    bound->layout->arena = arena_retain(table->layout->arena);
    return true;
}

static BoundTable *find_bound(const BlockBuilder *builder, uint64_t id) {
    BoundTable *tables = (BoundTable *)builder->tables.data;
    for (size_t i = 0; i < builder->tables.len / sizeof *tables; i++)
        if (tables[i].id == id)
            return &tables[i];
    return NULL;
}

static bool add_table_map(BlockBuilder *builder, const Commit *commit, const Event *event,
                          Error *err) {
    TableMapEvent map;
    TRY(event_read_table_map(event, &map, err));
    BoundTable bound = {map.table_id};
    // A prepared XA transaction may come from a run that captured more tables.
    if (schema_history_find(builder->history, map.name) ||
        table_is_captured(builder->source->config, map.name))
        TRY(bind_table(builder, commit, &map, &bound, err));
    BoundTable *old = find_bound(builder, map.table_id);
    if (!old) {
        buffer_append(&builder->tables, &bound, sizeof bound);
        return true;
    }
    log_layout_free(&old->layout);
    *old = bound;
    return true;
}

static void push_rows(LogBlock *block, LoggedRows rows) {
    const LoggedRows *last =
        block->events.count ? &block->events.items[block->events.count - 1] : NULL;
    if (!last || last->layout != rows.layout)
        arena_keep(block->arena, rows.layout->arena);
    rows.images = str_copy(block->arena, rows.images);
    block->bytes += rows.images.len;
    if (last && rows.query.data && str_equal(last->query, rows.query)) {
        rows.query = last->query;
    } else if (rows.query.data) {
        rows.query = str_copy(block->arena, rows.query);
        block->bytes += rows.query.len;
    }
    ARRAY_PUSH(block->arena, &block->events, rows);
}

static bool add_rows(BlockBuilder *builder, const Event *event, LoggedRows logged, Error *err) {
    const CdcConfig *config = builder->source->config;
    RowsEvent rows;
    TRY(event_read_rows(event, &builder->scratch, &rows, err));
    const BoundTable *bound = find_bound(builder, rows.table_id);
    if (!bound || !bound->layout || (bound->doubtful && !rows.full_images))
        return true;
    if (!rows.full_images || rows.columns != bound->layout->types.len) {
        error_set(err, (Span){0},
                  "a change to " TABLE_FORMAT " was logged without a full row image",
                  TABLE_ARG(bound->layout->table->name));
        return WITH_HINT(err, "Set binlog_row_image = FULL for every session, and start the job "
                              "again without its checkpoint.");
    }
    if (builder->block && builder->block->bytes >= BLOCK_BYTES)
        TRY(builder->overflow(builder->context, err));
    logged.layout = bound->layout;
    logged.kind = rows.kind;
    logged.partial = event->type == EVENT_PARTIAL_UPDATE;
    logged.images = rows.images;
    logged.time_s = event->time_s;
    logged.on_fault = bound->doubtful ? FAULT_SKIP : config->on_bad_event;
    push_rows(block_builder_block(builder), logged);
    return true;
}

// A statement is logged in the character set of the client that sent it.
static bool query_to_utf8(BlockBuilder *builder, Arena *arena, QueryEvent *query, Error *err) {
    size_t plain = 0;
    while (plain < query->text.len && !(query->text.data[plain] & 0x80))
        plain++;
    if (plain == query->text.len)
        return true;
    MysqlRow row;
    Str sql = str_format(arena,
                         "SELECT COALESCE(MAX(CHARACTER_SET_NAME), 'utf8mb4') FROM "
                         "information_schema.COLLATIONS WHERE ID = %u",
                         (unsigned)query->collation);
    TRY(cdc_session_ask(builder->session, arena, sql, 1, &row, err));
    const Charset *charset;
    TRY(charset_find(&builder->session->mysql, row.values[0], &charset, err));
    CLEANUP(buffer_free) Buffer scratch = {0};
    query->text = str_copy(arena, charset_to_utf8(charset, query->text, &scratch));
    return true;
}

static bool add_statement(BlockBuilder *builder, const Commit *commit, const Event *event,
                          Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    QueryEvent query;
    TRY(event_read_query(event, &builder->scratch, &query, err));
    TRY(query_to_utf8(builder, arena, &query, err));
    DdlStatement statement = ddl_parse(arena, &query, builder->session->mariadb);
    TableNames touched = {0};
    if (commit->replayed && statement.kind != DDL_WRITE)
        touched = statement.tables;
    else if (!commit->replayed && !(commit->drops_rows && statement.kind == DDL_WRITE))
        TRY(schema_history_follow(builder->history, &statement, commit->mark, arena, &touched,
                                  err));
    if (touched.count > 0 && builder->block && builder->block->events.count > 0)
        TRY(builder->overflow(builder->context, err));
    for (size_t i = 0; i < touched.count; i++) {
        LogBlock *block = block_builder_block(builder);
        ARRAY_PUSH(block->arena, &block->altered, table_name_copy(block->arena, touched.items[i]));
    }
    return true;
}

bool block_builder_add(BlockBuilder *builder, const Commit *commit, Error *err) {
    CLEANUP(buffer_free) Buffer query = {0};
    for (size_t offset = 0; offset < spool_size(commit->events);) {
        Str record;
        Event event;
        LoggedRows logged = {.mark = commit->mark, .query = buffer_str(&query)};
        TRY(spool_read(commit->events, &offset, &record, err));
        TRY(transaction_record_read(record, &event, &logged.skip_rows, err));
        if (event.type == EVENT_ROWS_QUERY || event.type == EVENT_ANNOTATE) {
            size_t start = MIN(event.type == EVENT_ROWS_QUERY, event.body.len);
            query.len = 0;
            buffer_append_str(&query, str_slice(event.body, start, event.body.len));
        } else if (event.type == EVENT_TABLE_MAP) {
            TRY(commit->drops_rows || add_table_map(builder, commit, &event, err));
        } else if (event_has_rows(&event)) {
            TRY(add_rows(builder, &event, logged, err));
        } else {
            TRY(add_statement(builder, commit, &event, err));
        }
    }
    unbind_tables(builder);
    return true;
}
