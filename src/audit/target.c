#include "audit/target.h"

#include <ctype.h>

#include "audit/likeness.h"
#include "connectors/db/evolution.h"
#include "connectors/db/pages.h"
#include "connectors/db/rows.h"
#include "connectors/db/table.h"
#include "runtime/detached.h"
#include "vector/packed_row.h"

static void close_target(void *context) {
    Target *target = context;
    db_connection_close(&target->scanner);
    db_connection_close(&target->connection);
}

bool target_open(Arena *arena, const Node *sink, const JobConfig *job, const TableVersion *version,
                 Target **out, Error *err) {
    const DbSinkConfig *config = sink->config;
    Target *self = ARENA_NEW(arena, Target);
    *out = NULL;
    db_connection_init(&self->scanner, config->table.server, DB_READING);
    db_connection_init(&self->connection, config->table.server, DB_READING);
    arena_defer(arena, close_target, self);
    DbDeclaration declared = config->table;
    if (version)
        TRY(db_declare_version(arena, config, version, &declared, err));
    DbTable *table = ARENA_NEW(arena, DbTable);
    TRY(db_table_describe(&self->connection, arena, &declared, table, err));
    if (!table->exists)
        return true;

    JobConfig *strict = arena_copy(arena, job, sizeof *job);
    strict->dead_letter_path = (Str){0}; // A row that is refused has not been mended.
    Operator *owner = operator_detached(arena, sink->class, sink, strict, NULL);
    TRY(db_writer_open(&self->writer, owner, arena, declared, table, err));
    self->key = self->writer.rules.key;
    declared.schema = (Schema){0};
    for (size_t i = 0; i < self->writer.target.schema.count; i++) {
        Field field = self->writer.target.schema.items[i];
        ARRAY_PUSH(arena, &declared.schema, (Field){field.name, type_nullable(field.type)});
    }
    ColumnList all = column_list_range(arena, declared.schema.count);
    TRY(db_bind_reading(arena, &declared, table, &all, &self->rows, err));
    TRY(db_bind_reading(arena, &declared, table, &self->key, &self->keys, err));
    *out = self;
    return true;
}

static Str without_padding(Str text) {
    while (text.len > 0 && text.data[text.len - 1] == ' ')
        text.len--;
    return text;
}

static Str in_lower_case(Arena *arena, Str text) {
    char *lower = (char *)str_copy(arena, text).data;
    for (size_t i = 0; i < text.len; i++)
        lower[i] = (char)tolower((uint8_t)lower[i]);
    return (Str){lower, text.len};
}

// PostgreSQL pads a CHAR and MySQL trims it; and a UUID comes back in lower case.
static Batch *in_one_spelling(const DbBinding *binding, const Batch *rows) {
    Batch *respelled = db_batch_first_columns(rows, rows->column_count);
    Arena *arena = respelled->arena;
    for (size_t i = 0; i < rows->column_count; i++) {
        const Vector *vector = &rows->columns[i];
        Str type = binding->columns.items[i]->type;
        bool is_char =
            str_starts_with(type, STR("char(")) || str_starts_with(type, STR("character("));
        if (!(is_char || str_is(type, "uuid")) || !type_is_text(vector->type))
            continue;
        Str *texts = arena_copy(arena, vector->values, rows->rows * sizeof(Str));
        for (size_t row = 0; row < rows->rows; row++)
            if (!vector_is_null(vector, row))
                texts[row] =
                    is_char ? without_padding(texts[row]) : in_lower_case(arena, texts[row]);
        respelled->columns[i].values = texts;
    }
    return respelled;
}

Batch *target_fit(const Target *target, const Batch *sent) {
    CLEANUP(batch_free) Batch *fitted = db_writer_fit(&target->writer, sent);
    return in_one_spelling(&target->rows, fitted);
}

bool target_holds(const Target *target, size_t column, const Batch *fitted, size_t fitted_row,
                  const Batch *stored, size_t stored_row) {
    const DbColumn *held = target->rows.columns.items[column];
    const DbSinkConfig *config = target->writer.config;
    bool null_is_not_stored =
        config->merge == DB_MERGE_NON_NULL || (config->null_takes_default && held->not_null);
    return (null_is_not_stored && vector_is_null(&fitted->columns[column], fitted_row)) ||
           value_is_stored_as(held, &fitted->columns[column], fitted_row, &stored->columns[column],
                              stored_row);
}

typedef struct {
    const DbBinding *binding;
    BatchVisitor visit;
    void *context;
} Reading;

static bool pass_respelled(void *context, const Batch *rows, Error *err) {
    const Reading *reading = context;
    CLEANUP(batch_free) Batch *respelled = in_one_spelling(reading->binding, rows);
    return reading->visit(reading->context, respelled, err);
}

bool target_read_keys(Target *target, BatchVisitor visit, void *context, Error *err) {
    Reading reading = {&target->keys, visit, context};
    return db_read_pages(&target->scanner, &(DbRows){target->keys, pass_respelled, &reading}, err);
}

bool target_read_rows(Target *target, const Batch *keys, BatchVisitor visit, void *context,
                      Error *err) {
    Reading reading = {&target->rows, visit, context};
    return db_read_matches(&target->connection, &target->keys, keys,
                           &(DbRows){target->rows, pass_respelled, &reading}, err);
}

bool target_write(Target *target, const Batch *changes, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    DbWriter writer = target->writer; // The rows are fitted already.
    writer.fitting.given = writer.fitting.fitted = target->rows.schema;
    writer.fitting.kept = column_list_range(arena, changes->column_count);
    CLEANUP(buffer_free) Buffer section = {0};
    for (size_t row = 0; row < changes->rows; row++) {
        buffer_append_char(&section, (char)batch_kind(changes, row));
        row_pack(&section, changes, row);
    }
    return db_writer_write(&writer, &target->connection, buffer_str(&section), err);
}
