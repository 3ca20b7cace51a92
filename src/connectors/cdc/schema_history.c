#include "connectors/cdc/schema_history.h"

#include <ctype.h>

#include "base/hash_map.h"
#include "base/log.h"

struct SchemaHistory {
    CdcSession *session;
    const CdcConfig *config;
    HashMap *tables; // From an encoded name to a TrackedTable.
    Buffer key;
    LogMark last_since;
    bool changed;
};

SchemaHistory *schema_history_new(CdcSession *session) {
    SchemaHistory *history = memory_alloc(sizeof *history);
    *history = (SchemaHistory){session, session->config, hash_map_new(), .changed = true};
    return history;
}

static TrackedTable *next_table(const SchemaHistory *history, size_t *cursor) {
    MapEntry *entry = hash_map_next(history->tables, cursor);
    return entry ? entry->value : NULL;
}

static void release(TrackedTable *table) {
    table_schema_free(&table->schema);
    log_layout_free(&table->layout);
}

void schema_history_free(SchemaHistory **history) {
    if (!*history)
        return;
    size_t cursor = 0;
    for (TrackedTable *table; (table = next_table(*history, &cursor));)
        release(table);
    hash_map_free(&(*history)->tables);
    buffer_free(&(*history)->key);
    free(*history);
    *history = NULL;
}

static Str key_of(SchemaHistory *history, TableName name) {
    Buffer *key = &history->key;
    key->len = 0;
    buffer_append_str(key, name.database);
    buffer_append_char(key, '\0');
    buffer_append_str(key, name.name);
    for (size_t i = 0; history->session->folds_names && i < key->len; i++)
        key->data[i] = (char)tolower((uint8_t)key->data[i]);
    return buffer_str(key);
}

static MapEntry *find_entry(SchemaHistory *history, TableName name) {
    Str key = key_of(history, name);
    return hash_map_find(history->tables, key, hash_bytes(key));
}

TrackedTable *schema_history_find(SchemaHistory *history, TableName name) {
    MapEntry *entry = find_entry(history, name);
    return entry ? entry->value : NULL;
}

static void forget(SchemaHistory *history, TableName name) {
    MapEntry *entry = find_entry(history, name);
    if (!entry)
        return;
    release(entry->value);
    hash_map_remove(history->tables, entry);
    history->changed = true;
}

// Takes the schema. Without one, the table is forgotten.
static TrackedTable *track(SchemaHistory *history, TableName name, TrackedTable table) {
    forget(history, name);
    if (!table.schema)
        return NULL;
    Str key = key_of(history, table.schema->name);
    MapEntry *entry = hash_map_obtain(history->tables, key, hash_bytes(key), sizeof table, NULL);
    history->last_since = MAX(history->last_since, table.since);
    history->changed = true;
    return memcpy(entry->value, &table, sizeof table);
}

void schema_history_encode(Buffer *out, const SchemaHistory *history) {
    size_t cursor = 0;
    for (const TrackedTable *table; (table = next_table(history, &cursor));) {
        buffer_append_varint(out, (uint64_t)table->since);
        buffer_append_varint(out, table->in_snapshot | (unsigned)table->was_used << 1);
        table_schema_encode(out, table->schema);
    }
}

bool schema_history_decode(SchemaHistory *history, ByteReader *reader, Error *err) {
    while (byte_reader_left(reader) > 0) {
        uint64_t since, flags;
        TableSchema *schema;
        TRY(byte_reader_varint(reader, &since, err) && byte_reader_varint(reader, &flags, err));
        TRY(table_schema_decode(reader, &schema, err));
        track(history, schema->name, (TrackedTable){schema, (LogMark)since, flags & 1, flags & 2});
    }
    return true;
}

bool schema_history_take_changed(SchemaHistory *history) {
    bool changed = history->changed;
    history->changed = false;
    return changed;
}

typedef struct {
    TableName name;
    TrackedTable table;
} Lesson;

static bool describe(CdcSession *session, void *context, Error *err) {
    Lesson *lesson = context;
    return table_describe(session, lesson->name, &lesson->table.schema, &lesson->table.since, err);
}

bool schema_history_learn(SchemaHistory *history, TableName name, TrackedTable **out, Error *err) {
    Lesson lesson = {name};
    TRY(cdc_session_run(history->session, describe, &lesson, err));
    *out = track(history, name, lesson.table);
    return true;
}

static bool is_followed(const SchemaHistory *history, TableName name) {
    return table_is_captured(history->config, name) || table_is_shadow(history->config, name);
}

static TableNames tracked_names(const SchemaHistory *history, Arena *arena) {
    TableNames names = {0};
    size_t cursor = 0;
    for (const TrackedTable *table; (table = next_table(history, &cursor));)
        ARRAY_PUSH(arena, &names, table_name_copy(arena, table->schema->name));
    return names;
}

void schema_history_forget_uncaptured(SchemaHistory *history) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    TableNames names = tracked_names(history, arena);
    for (size_t i = 0; i < names.count; i++)
        if (!is_followed(history, names.items[i]))
            forget(history, names.items[i]);
}

void schema_history_advance(SchemaHistory *history, LogMark mark) {
    if (history->last_since == 0 || mark < history->last_since)
        return;
    size_t cursor = 0;
    for (TrackedTable *table; (table = next_table(history, &cursor));)
        table->since = 0;
    history->last_since = 0;
    history->changed = true;
}

// One statement as it is followed.
typedef struct {
    SchemaHistory *history;
    const DdlStatement *statement;
    LogMark mark;
    Arena *arena;
    TableNames *touched;
} Step;

// Whether the table's definition was taken after this statement.
static bool is_ahead(const Step *step, const TrackedTable *table) {
    return table && step->mark <= table->since;
}

// Notes that the statement concerns the table, and fails if that shows earlier rows to be misread.
static bool touch(const Step *step, TableName name, bool reshapes, Error *err) {
    const TrackedTable *table = schema_history_find(step->history, name);
    if (!table_is_captured(step->history->config, name))
        return true;
    ARRAY_PUSH(step->arena, step->touched,
               table_name_copy(step->arena, table ? table->schema->name : name));
    if (!reshapes || !is_ahead(step, table) || table->in_snapshot || !table->was_used)
        return true;
    error_set(err, (Span){0},
              TABLE_FORMAT " was altered after the rows that have been read, which were decoded by "
                           "its later definition",
              TABLE_ARG(name));
    return WITH_HINT(err, "Start after that change, or at the CREATE TABLE, or with a snapshot.");
}

static void warn_of_unlogged_rows(const Step *step, TableName name, const char *what) {
    if (table_is_captured(step->history->config, name) &&
        !is_ahead(step, schema_history_find(step->history, name)))
        log_warning(TABLE_FORMAT " %s; the log holds no rows for that, so none are emitted",
                    TABLE_ARG(name), what);
}

static bool ask_default_charset(const Step *step, Str database, Str *charset, Error *err) {
    CLEANUP(buffer_free) Buffer sql = {0};
    buffer_append_text(&sql, "SELECT COALESCE((SELECT DEFAULT_CHARACTER_SET_NAME FROM "
                             "information_schema.SCHEMATA WHERE SCHEMA_NAME = ");
    mysql_quote_text(&sql, database);
    buffer_append_text(&sql, " LIMIT 1), @@character_set_server)");
    MysqlRow row;
    TRY(cdc_session_ask(step->history->session, step->arena, buffer_str(&sql), 1, &row, err));
    *charset = row.values[0];
    return true;
}

static bool follow_create(const Step *step, Error *err) {
    SchemaHistory *history = step->history;
    const DdlStatement *statement = step->statement;
    TableName name = statement->tables.items[0];
    const TrackedTable *old = schema_history_find(history, name);
    if (!is_followed(history, name) || (old && statement->if_not_exists))
        return true;
    TRY(touch(step, name, true, err));
    if (is_ahead(step, old) && old->in_snapshot)
        return true;
    TableSchema empty = {.charset = statement->charset};
    const TableSchema *model = &empty;
    if (statement->tables.count > 1) {
        const TrackedTable *like = schema_history_find(history, statement->tables.items[1]);
        model = like && !is_ahead(step, like) ? like->schema : NULL;
    } else if (!empty.charset.len) {
        TRY(ask_default_charset(step, name.database, &empty.charset, err));
    }
    track(history, name, (TrackedTable){model ? ddl_apply(statement, model, name) : NULL});
    return true;
}

static bool follow_drop(const Step *step, TableName name, Error *err) {
    const TrackedTable *table = schema_history_find(step->history, name);
    TRY(touch(step, name, true, err));
    if (table && !is_ahead(step, table)) {
        warn_of_unlogged_rows(step, name, "was dropped");
        forget(step->history, name);
    }
    return true;
}

static bool follow_drop_database(const Step *step, Str database, Error *err) {
    TableNames names = tracked_names(step->history, step->arena);
    for (size_t i = 0; i < names.count; i++)
        if (schema_history_find(step->history, (TableName){database, names.items[i].name}) ==
            schema_history_find(step->history, names.items[i]))
            TRY(follow_drop(step, names.items[i], err));
    return true;
}

static bool follow_rename(const Step *step, TableName from, TableName to, Error *err) {
    SchemaHistory *history = step->history;
    TRY(touch(step, from, true, err) && touch(step, to, true, err));
    if (!table_is_shadow(history->config, from))
        warn_of_unlogged_rows(step, to, "came by a rename");
    const TrackedTable *source = schema_history_find(history, from);
    TableSchema *moved = NULL;
    if (source && !is_ahead(step, source)) {
        moved = table_schema_new(to, source->schema->charset, &source->schema->columns);
        forget(history, from);
    }
    if (is_ahead(step, schema_history_find(history, to)))
        table_schema_free(&moved);
    else
        track(history, to, (TrackedTable){moved});
    return true;
}

static bool follow_alter(const Step *step, Error *err) {
    const DdlStatement *statement = step->statement;
    TableName name = statement->tables.items[0];
    bool reshapes = statement->changes.count > 0 || statement->converts || statement->unclear;
    TRY(touch(step, name, reshapes, err));
    if (statement->moves_rows)
        warn_of_unlogged_rows(step, name, "was truncated, in whole or in part");
    const TrackedTable *table = schema_history_find(step->history, name);
    if (table && !is_ahead(step, table))
        track(step->history, name,
              (TrackedTable){ddl_apply(statement, table->schema, table->schema->name)});
    return statement->tables.count == 1 ||
           follow_rename(step, name, statement->tables.items[1], err);
}

static bool refuse_write(const Step *step, Error *err) {
    const TableNames *names = &step->statement->tables;
    for (size_t i = 0; i < names->count; i++) {
        const TrackedTable *table = schema_history_find(step->history, names->items[i]);
        if (!table || (is_ahead(step, table) && table->in_snapshot) ||
            !table_is_captured(step->history->config, names->items[i]))
            continue;
        error_set(err, (Span){0}, "a change to " TABLE_FORMAT " was logged as a statement",
                  TABLE_ARG(names->items[i]));
        return WITH_HINT(err, "Set binlog_format = ROW for every session, and start the job "
                              "again without its checkpoint.");
    }
    log_notice("the log holds statements in place of rows, for other tables; what their triggers "
               "or functions change is not seen unless binlog_format is ROW");
    return true;
}

bool schema_history_follow(SchemaHistory *history, const DdlStatement *statement, LogMark mark,
                           Arena *arena, TableNames *touched, Error *err) {
    Step step = {history, statement, mark, arena, touched};
    const TableNames *names = &statement->tables;
    switch (statement->kind) {
    case DDL_OTHER:
        return true;
    case DDL_WRITE:
        return refuse_write(&step, err);
    case DDL_CREATE:
        return follow_create(&step, err);
    case DDL_DROP_DATABASE:
        return follow_drop_database(&step, names->items[0].database, err);
    case DDL_DROP:
        for (size_t i = 0; i < names->count; i++)
            TRY(follow_drop(&step, names->items[i], err));
        return true;
    case DDL_ALTER:
        TRY(follow_alter(&step, err));
        break;
    case DDL_RENAME:
        for (size_t i = 0; i + 1 < names->count; i += 2)
            TRY(follow_rename(&step, names->items[i], names->items[i + 1], err));
        break;
    }
    // Only now, since a swap passes through a name that is none of ours.
    for (size_t i = 0; i < names->count; i++)
        if (!is_followed(history, names->items[i]))
            forget(history, names->items[i]);
    return true;
}
