#include "pipeline/evolution.h"

#include "pipeline/widening.h"

bool column_counterpart(const Schema *own, size_t column, const Schema *other, size_t *position) {
    Str name = own->items[column].name;
    if (schema_find(other, name, position))
        return true;
    for (size_t i = 0, taken; i < other->count; i++) {
        if (str_equal_nocase(other->items[i].name, name) &&
            !schema_find(own, other->items[i].name, &taken)) {
            *position = i;
            return true;
        }
    }
    return false;
}

bool key_is_within(const TableVersion *source, const TableVersion *table) {
    for (size_t i = 0, position; i < source->key.count; i++) {
        TRY(column_counterpart(&source->schema, source->key.items[i], &table->schema, &position));
        TRY(column_list_find(&table->key, position, NULL));
    }
    return true;
}

static bool find_in_target(const Evolution *self, const TableVersion *source, size_t column,
                           size_t *position) {
    return column_counterpart(&source->schema, column, &self->target->schema, position);
}

static bool is_in_key(const Evolution *self, size_t column) {
    return column_list_find(&self->target->key, column, NULL);
}

// Single steps.

static TableVersion *next_version(Evolution *self) {
    CLEANUP(table_version_free) TableVersion *next = table_version_copy(self->target);
    arena_keep(self->arena, next->arena);
    return next;
}

static bool is_skipped(const Evolution *self, SchemaChangeKind kind) {
    return self->policy.behavior == BEHAVIOR_IGNORE || !(self->policy.wanted & 1U << kind);
}

static bool take_step(Evolution *self, SchemaChangeKind kind, size_t column,
                      const TableVersion *after, Error *err) {
    SchemaChange step = {.kind = kind, .before = self->target, .after = after, .column = column};
    // Under another key, rows would overwrite others or miss their own, so no list can skip that.
    if (kind != SCHEMA_CHANGE_KEY && is_skipped(self, kind)) {
        ARRAY_PUSH(self->arena, &self->skipped, step);
        return true;
    }
    if (self->policy.behavior == BEHAVIOR_EXCEPTION || self->policy.behavior == BEHAVIOR_IGNORE) {
        error_set(err, (Span){0}, "cannot %s, since schema.change.behavior is %s",
                  schema_change_describe(self->arena, &step).data,
                  self->policy.behavior == BEHAVIOR_IGNORE ? "IGNORE" : "EXCEPTION");
        return WITH_HINT(err, "Run the job again with LENIENT or EVOLVE, %s.",
                         kind == SCHEMA_CHANGE_KEY
                             ? "or keep the old key with a transform's primary-keys"
                             : "or name this kind of change in exclude.schema.changes");
    }
    ARRAY_PUSH(self->arena, &self->steps, step);
    self->target = after;
    return true;
}

static bool add_column(Evolution *self, const TableVersion *source, size_t column, Error *err) {
    TableVersion draft = *next_version(self);
    Field field = source->schema.items[column];
    size_t position = draft.schema.count;
    ARRAY_PUSH(self->arena, &draft.schema, (Field){field.name, type_nullable(field.type)});
    while (draft.column_comments.count < position)
        ARRAY_PUSH(self->arena, &draft.column_comments, (Str){0});
    ARRAY_PUSH(self->arena, &draft.column_comments, table_version_column_comment(source, column));
    CLEANUP(table_version_free) TableVersion *next = table_version_copy(&draft);
    arena_keep(self->arena, next->arena);
    return take_step(self, SCHEMA_ADD_COLUMN, position, next, err);
}

static void renumber_without(ColumnList *list, size_t removed) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] != removed)
            list->items[kept++] = list->items[i] - (list->items[i] > removed);
    list->count = kept;
}

static bool drop_column(Evolution *self, size_t column, Error *err) {
    TableVersion *next = next_version(self);
    next->schema.count--;
    for (size_t i = column; i < next->schema.count; i++)
        next->schema.items[i] = next->schema.items[i + 1];
    next->column_comments.count -= next->column_comments.count > 0;
    for (size_t i = column; i < next->column_comments.count; i++)
        next->column_comments.items[i] = next->column_comments.items[i + 1];
    renumber_without(&next->key, column);
    renumber_without(&next->partition_keys, column);
    return take_step(self, SCHEMA_DROP_COLUMN, column, next, err);
}

static bool rename_column(Evolution *self, size_t column, Str name, Error *err) {
    TableVersion *next = next_version(self);
    next->schema.items[column].name = str_copy(next->arena, name);
    return take_step(self, SCHEMA_RENAME_COLUMN, column, next, err);
}

// A column never becomes NOT NULL, since the target's older rows may hold NULL in it.
static bool alter_column(Evolution *self, size_t column, Type type, Error *err) {
    Type old = self->target->schema.items[column].type;
    type.not_null = old.not_null && (type.not_null || is_in_key(self, column));
    if (type_equal(old, type) && old.not_null == type.not_null)
        return true;
    TableVersion *draft = next_version(self);
    draft->schema.items[column].type = type;
    CLEANUP(table_version_free) TableVersion *next = table_version_copy(draft);
    arena_keep(self->arena, next->arena);
    return take_step(self, SCHEMA_ALTER_COLUMN, column, next, err);
}

static bool allow_null(Evolution *self, size_t column, Error *err) {
    return alter_column(self, column, type_nullable(self->target->schema.items[column].type), err);
}

// Stored bytes stay bytes while they can. As text, they would not be the Base64 of later rows.
static Type widen(const Evolution *self, Type own, Type other) {
    if (!self->has_rows || !type_is_binary(own) || !type_is_binary(other) || type_equal(own, other))
        return type_widen(own, other);
    Type wide = type_sized(TYPE_VARBINARY, MAX(own.precision, other.precision));
    wide.not_null = own.not_null && other.not_null;
    return wide;
}

// A column that the target has already keeps its rows, so it can only widen.
static bool make_room(Evolution *self, const TableVersion *source, size_t column, Error *err) {
    size_t position;
    if (!find_in_target(self, source, column, &position))
        return add_column(self, source, column, err);
    Type own = self->target->schema.items[position].type;
    return alter_column(self, position, widen(self, own, source->schema.items[column].type), err);
}

bool evolution_merge(Evolution *self, const TableVersion *source, Error *err) {
    for (size_t column = 0; column < source->schema.count; column++)
        TRY(make_room(self, source, column, err));
    for (size_t column = 0, position; column < self->target->schema.count; column++)
        if (!column_counterpart(&self->target->schema, column, &source->schema, &position))
            TRY(allow_null(self, column, err));
    return true;
}

static bool change_key(Evolution *self, const TableVersion *source, bool extends, Error *err) {
    TableVersion *next = next_version(self);
    if (!extends)
        next->key = (ColumnList){0};
    for (size_t i = 0, position; i < source->key.count; i++) {
        if (!find_in_target(self, source, source->key.items[i], &position)) {
            error_set(err, (Span){0}, "the target lacks column \"%s\" of the source's primary key",
                      source->schema.items[source->key.items[i]].name.data);
            return WITH_HINT(err, "Run the job again with schema.change.behavior: EVOLVE, and "
                                  "exclude no change of a column.");
        }
        if (!column_list_find(&next->key, position, NULL))
            ARRAY_PUSH(next->arena, &next->key, position);
        next->schema.items[position].type.not_null = true;
    }
    if (next->key.count == self->target->key.count &&
        column_list_covers(&next->key, &self->target->key))
        return true;
    return take_step(self, SCHEMA_CHANGE_KEY, 0, next, err);
}

bool evolution_adopt(Evolution *self, const TableVersion *source, Error *err) {
    TRY(evolution_merge(self, source, err));
    size_t steps = self->steps.count;
    TRY(change_key(self, source, false, err));
    // Only now may the columns of the old key become nullable.
    return self->steps.count == steps || evolution_merge(self, source, err);
}

bool evolution_extend_key(Evolution *self, const TableVersion *shard, Error *err) {
    return self->target->key.count == 0 || change_key(self, shard, true, err);
}

// One ALTER TABLE.

static bool survives(const SchemaChange *alter, size_t old_column) {
    for (size_t i = 0; i < alter->after->schema.count; i++)
        if (alter->origins[i] == old_column)
            return true;
    return false;
}

static bool is_renamed(const SchemaChange *alter, size_t column) {
    size_t origin = alter->origins[column];
    return origin != NEW_COLUMN && !str_equal(alter->before->schema.items[origin].name,
                                              alter->after->schema.items[column].name);
}

static bool is_lenient(const Evolution *self) {
    return self->policy.behavior == BEHAVIOR_LENIENT;
}

// Those of the key have to wait until the key has changed.
static bool drop_columns(Evolution *self, const SchemaChange *alter, bool of_key, Error *err) {
    const TableVersion *before = alter->before;
    for (size_t column = 0, position, reused; column < before->schema.count; column++) {
        if (survives(alter, column) || column_list_find(&before->key, column, NULL) != of_key ||
            !find_in_target(self, before, column, &position))
            continue;
        if (!of_key ||
            !schema_find(&alter->after->schema, before->schema.items[column].name, &reused))
            TRY(drop_column(self, position, err));
    }
    return true;
}

typedef struct {
    size_t position; // In the target.
    Str name;
} Rename;

typedef ARRAY(Rename) Renames;

static bool is_leaving(const Renames *renames, size_t position) {
    for (size_t i = 0; i < renames->count; i++)
        if (renames->items[i].position == position)
            return true;
    return false;
}

// The first whose new name is not waiting to be given up, or else the count.
static size_t next_rename(const Evolution *self, const Renames *renames) {
    for (size_t i = 0, holder; i < renames->count; i++)
        if (!schema_find(&self->target->schema, renames->items[i].name, &holder) ||
            !is_leaving(renames, holder))
            return i;
    return renames->count;
}

static bool rename_columns(Evolution *self, const SchemaChange *alter, Error *err) {
    Renames renames = {0};
    for (size_t column = 0, position; column < alter->after->schema.count; column++)
        if (is_renamed(alter, column) &&
            find_in_target(self, alter->before, alter->origins[column], &position))
            ARRAY_PUSH(self->arena, &renames,
                       (Rename){position, alter->after->schema.items[column].name});
    while (renames.count > 0) {
        size_t next = is_skipped(self, SCHEMA_RENAME_COLUMN) ? 0 : next_rename(self, &renames);
        if (next == renames.count) { // Columns swap their names, so one has to step aside.
            size_t position = renames.items[0].position;
            TRY(rename_column(self, position,
                              str_format(self->arena, "millrace_renaming_%zu", position), err));
            continue;
        }
        Rename rename = renames.items[next];
        renames.items[next] = renames.items[--renames.count];
        size_t holder; // A column that an earlier change left behind takes the values instead.
        if (!schema_find(&self->target->schema, rename.name, &holder))
            TRY(rename_column(self, rename.position, rename.name, err));
    }
    return true;
}

static bool follow_column(Evolution *self, const SchemaChange *alter, size_t column, Error *err) {
    size_t origin = alter->origins[column];
    if (origin == NEW_COLUMN || (is_lenient(self) && is_renamed(alter, column)))
        return make_room(self, alter->after, column, err);
    Type old = alter->before->schema.items[origin].type;
    Type type = alter->after->schema.items[column].type;
    size_t position;
    if (!find_in_target(self, alter->after, column, &position))
        return true;
    Type own = self->target->schema.items[position].type;
    // One that was widened to hold the rows of an earlier column has to go on holding them.
    if (!type_equal(own, old) && type_equal(widen(self, own, old), own))
        return make_room(self, alter->after, column, err);
    bool is_same = type_equal(old, type) && old.not_null == type.not_null;
    return is_same || alter_column(self, position, type, err);
}

static bool refuse_lenient_key_rename(const SchemaChange *alter, Error *err) {
    const TableVersion *after = alter->after;
    for (size_t i = 0; i < after->key.count; i++) {
        size_t column = after->key.items[i];
        if (!is_renamed(alter, column))
            continue;
        Str old_name = alter->before->schema.items[alter->origins[column]].name;
        if (str_equal_nocase(old_name, after->schema.items[column].name))
            continue;
        error_set(err, (Span){0},
                  "cannot rename column \"%s\" to \"%s\" under LENIENT, which would leave the "
                  "primary key NULL",
                  old_name.data, after->schema.items[column].name.data);
        return WITH_HINT(err, "Run the job again with schema.change.behavior: EVOLVE.");
    }
    return true;
}

static bool allow_null_in_abandoned(Evolution *self, const SchemaChange *alter, Error *err) {
    const Schema *before = &alter->before->schema;
    for (size_t column = 0, position; column < before->count; column++)
        if (!column_counterpart(before, column, &alter->after->schema, &position) &&
            find_in_target(self, alter->before, column, &position))
            TRY(allow_null(self, position, err));
    return true;
}

static bool follow_alter(Evolution *self, const SchemaChange *alter, Error *err) {
    if (is_lenient(self)) {
        TRY(refuse_lenient_key_rename(alter, err));
    } else {
        TRY(drop_columns(self, alter, false, err));
        TRY(rename_columns(self, alter, err));
    }
    for (size_t column = 0; column < alter->after->schema.count; column++)
        TRY(follow_column(self, alter, column, err));
    ColumnList old_key = self->target->key;
    TRY(change_key(self, alter->after, false, err));
    for (size_t i = 0, column; i < old_key.count; i++)
        if (column_counterpart(&self->target->schema, old_key.items[i], &alter->after->schema,
                               &column) &&
            !alter->after->schema.items[column].type.not_null)
            TRY(allow_null(self, old_key.items[i], err));
    return is_lenient(self) ? allow_null_in_abandoned(self, alter, err)
                            : drop_columns(self, alter, true, err);
}

bool evolution_follow(Evolution *self, const SchemaChange *change, Error *err) {
    if (change->kind == SCHEMA_ALTER_TABLE)
        return follow_alter(self, change, err);
    return take_step(self, change->kind, 0, change->after ? self->target : NULL, err);
}
