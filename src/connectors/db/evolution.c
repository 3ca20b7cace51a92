#include "connectors/db/evolution.h"

#include "base/log.h"
#include "connectors/db/rows.h"
#include "connectors/db/table.h"
#include "connectors/db/value.h"
#include "connectors/db/writer.h"

// One attempt at a change.
typedef struct {
    Operator *sink;
    const DbSinkConfig *config;
    const SchemaChange *change;
    bool is_rehearsal;
    DbConnection *connection;
    Arena *arena;
    DbDeclaration wanted; // In the types to store.
    DbTable table;
} Evolution;

bool db_declare_version(Arena *arena, const DbSinkConfig *config, const TableVersion *version,
                        DbDeclaration *out, Error *err) {
    *out = config->table;
    out->name = version->name;
    out->schema = version->schema;
    out->key = version->key;
    out->version = version;
    if (!out->server->driver->has_namespaces) {
        if (version->namespace.len)
            out->name = str_format(arena, "%s_%s", version->namespace.data, version->name.data);
        return true;
    }
    if (version->namespace.len)
        out->namespace = version->namespace;
    if (out->namespace.len)
        return true;
    error_set(err, (Span){0}, "the target \"%s\" names no database", version->name.data);
    return WITH_HINT(err, "In the route, write its sink-table as database.table.");
}

static bool declare_stored(Arena *arena, const DbSinkConfig *config, const TableVersion *version,
                           DbDeclaration *out, Error *err) {
    TRY(db_declare_version(arena, config, version, out, err));
    TRY(db_declaration_check(arena, out, err));
    out->schema.items = arena_copy(arena, out->schema.items, out->schema.count * sizeof(Field));
    return config->pipeline->shape(config->pipeline, arena, out, err);
}

static bool name_change(const SchemaChange *change, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    return WITH_CONTEXT(err, "table %s: cannot %s",
                        table_version_name(arena, schema_change_table(change)).data,
                        schema_change_describe(arena, change).data);
}

bool db_change_validate(const DbSinkConfig *config, const SchemaChange *change, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    DbDeclaration stored;
    return declare_stored(arena, config, schema_change_table(change), &stored, err) ||
           name_change(change, err);
}

static bool alter(Evolution *self, DbAlteration step, Error *err) {
    const DbPipeline *pipeline = self->config->pipeline;
    step.wanted = &self->wanted;
    step.table = &self->table;
    step.job_zone = self->sink->job->time_zone;
    step.lock_timeout_ms = pipeline->change_timeout_ms;
    if (!step.change)
        step.change = self->change;
    if (pipeline->vet)
        TRY(pipeline->vet(&step, err));
    bool is_empty = step.change->kind == SCHEMA_ALTER_COLUMN && !step.changes_type &&
                    step.not_null == step.column->not_null;
    if (is_empty || self->is_rehearsal)
        return true;
    return self->connection->driver->alter_table(self->connection->session, &step, err);
}

static const DbColumn *column_in(const Evolution *self, const TableVersion *version,
                                 size_t column) {
    return db_table_column(&self->table, &version->schema, column);
}

static bool add_missing_columns(Evolution *self, Error *err) {
    SchemaChange addition = {SCHEMA_ADD_COLUMN, .after = self->change->after};
    for (; addition.column < addition.after->schema.count; addition.column++)
        if (!column_in(self, addition.after, addition.column))
            TRY(alter(self, (DbAlteration){&addition}, err));
    return db_table_describe(self->connection, self->arena, &self->wanted, &self->table, err);
}

static bool refuse_missing_columns(const Evolution *self, Error *err) {
    const TableVersion *version = self->change->after;
    CLEANUP(buffer_free) Buffer names = {0};
    for (size_t i = 0; i < version->schema.count; i++)
        if (!column_in(self, version, i))
            buffer_printf(&names, "%s\"%s\"", names.len ? ", " : "",
                          version->schema.items[i].name.data);
    if (names.len == 0)
        return true;
    error_set(err, (Span){0}, "it exists, but lacks these columns: %s", buffer_c_string(&names));
    return WITH_HINT(err, "Add them to %s, or drop that table, and run the job again.",
                     self->table.quoted.data);
}

static bool create_table(Evolution *self, Error *err) {
    MissingColumn missing = self->config->pipeline->missing_column;
    if (!self->table.exists) {
        TRY(self->connection->driver->create_table(self->connection->session, &self->wanted, err));
        TRY(db_table_describe(self->connection, self->arena, &self->wanted, &self->table, err));
        if (!self->table.exists)
            return FAIL(err, "the database has created it under another name");
    } else if (missing == MISSING_COLUMN_FAILS) {
        TRY(refuse_missing_columns(self, err));
    }
    DbDeclaration declared;
    TRY(db_declare_version(self->arena, self->config, self->change->after, &declared, err));
    if (missing == MISSING_COLUMN_IS_ADDED)
        TRY(add_missing_columns(self, err));
    return db_writer_open(&(DbWriter){0}, self->sink, self->arena, declared, &self->table, err);
}

// Where rows are fitted by name, a column that was left out needs no change either.
static bool pass_over_missing(const Evolution *self, Error *err) {
    if (self->config->pipeline->missing_column == MISSING_COLUMN_IS_LEFT_OUT)
        return true;
    return FAIL(err, "%s has no such column", self->table.quoted.data);
}

static bool rename_column(Evolution *self, Error *err) {
    const SchemaChange *change = self->change;
    Str name = change->after->schema.items[change->column].name;
    const DbColumn *old = column_in(self, change->before, change->column);
    const DbColumn *new = column_in(self, change->after, change->column);
    if (old && new &&old != new) {
        error_set(err, (Span){0}, "%s has columns of both names", self->table.quoted.data);
        return WITH_HINT(err, "Drop or rename one of the two, and run the job again.");
    }
    if (!old)
        return new || pass_over_missing(self, err);
    return str_equal(old->name, name) || alter(self, (DbAlteration){.column = old}, err);
}

static bool has_type(const Evolution *self, const DbColumn *column, Type type) {
    bool in_key = column_list_find(&self->wanted.key, self->change->column, NULL);
    CLEANUP(buffer_free) Buffer stored = {0};
    CLEANUP(buffer_free) Buffer wanted = {0};
    self->connection->driver->append_type(&stored, column->natural, in_key);
    self->connection->driver->append_type(&wanted, type, in_key);
    return str_equal(buffer_str(&stored), buffer_str(&wanted)) &&
           (column->kind == DB_ANY || db_column_holds(column, type));
}

static bool holds_null(const Evolution *self, const DbColumn *column, bool *out, Error *err) {
    Str sql = str_format(self->arena, "SELECT 1 FROM %s WHERE %s IS NULL LIMIT 1",
                         self->table.quoted.data, column->quoted.data);
    const Batch *found;
    TRY(db_query_text(self->connection->driver, self->connection->session, self->arena, sql.data, 1,
                      &found, err));
    *out = found->rows > 0;
    return true;
}

// Rows are never backfilled, so a column may hold NULLs that the source's does not. It then stays
// nullable.
static bool alter_column(Evolution *self, Error *err) {
    const SchemaChange *change = self->change;
    Type before = change->before->schema.items[change->column].type;
    Type after = change->after->schema.items[change->column].type;
    const DbColumn *column = column_in(self, change->after, change->column);
    if (!column)
        return pass_over_missing(self, err);
    DbAlteration step = {.column = column, .not_null = column->not_null};
    step.changes_type = !type_equal(before, after) &&
                        (!has_type(self, column, self->wanted.schema.items[change->column].type) ||
                         (column->kind == DB_ANY && !db_values_are_spelt_alike(before, after)));
    if (before.not_null && !after.not_null) {
        step.not_null = false;
    } else if (after.not_null && !before.not_null && !column->not_null) {
        bool has_null;
        TRY(holds_null(self, column, &has_null, err));
        step.not_null = !has_null;
    }
    return alter(self, step, err);
}

static bool change_key(Evolution *self, Error *err) {
    DbDeclaration before = {.schema = self->change->before->schema,
                            .key = self->change->before->key};
    DbTable primary = self->table;
    primary.unique_keys.count = primary.has_primary_key;
    bool keeps_old = db_table_has_key(&primary, &before);
    bool has_new = self->wanted.key.count == 0 || db_table_has_key(&self->table, &self->wanted);
    if (db_table_has_key(&primary, &self->wanted) || (has_new && !keeps_old))
        return true;
    if (primary.has_primary_key && !keeps_old)
        return FAIL(err, "%s has a primary key of its own", self->table.quoted.data);
    return alter(self, (DbAlteration){0}, err);
}

static bool take_step(Evolution *self, Error *err) {
    const SchemaChange *change = self->change;
    if (change->kind == SCHEMA_CREATE_TABLE)
        return create_table(self, err);
    if (!self->table.exists)
        return change->kind == SCHEMA_DROP_TABLE || FAIL(err, "the database has no such table");
    switch (change->kind) {
    case SCHEMA_ADD_COLUMN:
        return column_in(self, change->after, change->column) ||
               alter(self, (DbAlteration){0}, err);
    case SCHEMA_DROP_COLUMN: {
        const DbColumn *column = column_in(self, change->before, change->column);
        return !column || alter(self, (DbAlteration){.column = column}, err);
    }
    case SCHEMA_RENAME_COLUMN:
        return rename_column(self, err);
    case SCHEMA_ALTER_COLUMN:
        return alter_column(self, err);
    case SCHEMA_CHANGE_KEY:
        return change_key(self, err);
    default:
        return alter(self, (DbAlteration){0}, err);
    }
}

static bool attempt(DbConnection *connection, void *context, Error *err) {
    Evolution *self = context;
    CLEANUP(arena_free) Arena *arena = self->arena = arena_new();
    TRY(declare_stored(arena, self->config, schema_change_table(self->change), &self->wanted, err));
    TRY(db_table_describe(connection, arena, &self->wanted, &self->table, err));
    return take_step(self, err);
}

static bool evolve(Evolution *self, Error *err) {
    const SchemaChange *change = self->change;
    if (db_retry(self->connection, self->sink, self->config->retries, attempt, self, err))
        return true;
    bool was_refused = db_was_refused(self->connection, err);
    name_change(change, err);
    if (was_refused && self->config->pipeline->tries && change->kind != SCHEMA_CREATE_TABLE) {
        if (!self->is_rehearsal)
            log_warning("%s; skipping that change", err->message);
        return true;
    }
    if (was_refused && !err->hint[0])
        error_hint(err, "Make that change in the target yourself, or remove what hinders it, and "
                        "run the job again.");
    return false;
}

bool db_change_rehearse(Operator *sink, DbConnection *connection, const SchemaChange *change,
                        Error *err) {
    ASSERT(change->kind != SCHEMA_CREATE_TABLE);
    return evolve(&(Evolution){sink, sink->node->config, change, true, connection}, err);
}

bool db_change_apply(Operator *sink, DbConnection *connection, const SchemaChange *change,
                     Error *err) {
    return evolve(&(Evolution){sink, sink->node->config, change, false, connection}, err);
}
