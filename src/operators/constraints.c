#include "operators/constraints.h"

#include "base/values/encoding.h"
#include "runtime/dead_letter.h"

static bool length_is_checked(Type type, const JobConfig *config) {
    return config->length_enforcer == LENGTH_ERROR && type_physical(type) == PHYSICAL_STR &&
           type.precision != TYPE_MAX_LENGTH;
}

bool constraints_apply_to(Type type, const JobConfig *config) {
    return type.not_null || length_is_checked(type, config);
}

// Such a row has only its key, and need not be in the table at all.
static bool is_bare_delete(const Operator *self, const Batch *input, size_t row) {
    return self->node->changelog == CHANGELOG_UPSERT && batch_kind(input, row) == ROW_DELETE;
}

static bool check_lengths(const Operator *self, const Batch *input, size_t position, Error *err) {
    const Field *field = &self->node->schema.items[position];
    const Vector *column = &input->columns[position];
    bool is_fixed = field->type.id == TYPE_CHAR || field->type.id == TYPE_BINARY;
    size_t limit = (size_t)field->type.precision;
    for (size_t row = 0; row < input->rows; row++) {
        Str value = VALUES(column, Str)[row];
        if (vector_is_null(column, row) || is_bare_delete(self, input, row))
            continue;
        size_t length = type_is_text(field->type) ? utf8_length(value) : value.len;
        if (length == limit || (length < limit && !is_fixed))
            continue;
        CLEANUP(arena_free) Arena *scratch = arena_new();
        error_set(err, (Span){0}, "column \"%.*s\" is %s, but a value for it has length %zu",
                  STR_ARG(field->name), type_name(scratch, field->type), length);
        return WITH_HINT(err, "Set table.exec.sink.type-length-enforcer to TRIM_PAD or IGNORE.");
    }
    return true;
}

// Marks the rows to drop.
static bool check_nulls(const Operator *self, const Batch *input, size_t column, bool *dropped,
                        Error *err) {
    bool is_key = column_list_find(self->node->config, column, NULL);
    for (size_t row = 0; row < input->rows; row++) {
        if (!vector_is_null(&input->columns[column], row))
            continue;
        if (is_bare_delete(self, input, row)) {
            dropped[row] |= is_key;
            continue;
        }
        if (self->job->not_null_enforcer == NOT_NULL_ERROR) {
            error_set(err, (Span){0}, "column \"%.*s\" is NOT NULL, but a row has NULL for it",
                      STR_ARG(self->node->schema.items[column].name));
            return WITH_HINT(err,
                             "To drop such rows, set table.exec.sink.not-null-enforcer to DROP.");
        }
        dropped[row] = true;
    }
    return true;
}

static bool enforce(Operator *self, const Batch *input, Batch **out, Error *err) {
    CLEANUP(arena_free) Arena *scratch = arena_new();
    bool *dropped = ARENA_ARRAY(scratch, bool, input->rows);
    for (size_t i = 0; i < input->column_count; i++) {
        const Field *field = &self->node->schema.items[i];
        if (field->type.not_null && input->columns[i].valid)
            TRY(check_nulls(self, input, i, dropped, err));
        if (length_is_checked(field->type, self->job))
            TRY(check_lengths(self, input, i, err));
    }
    if (!memchr(dropped, true, input->rows)) {
        *out = batch_retain(input);
        return true;
    }

    uint32_t *rows = ARENA_ARRAY(scratch, uint32_t, input->rows);
    Selection kept = {.rows = rows};
    for (uint32_t row = 0; row < input->rows; row++)
        if (!dropped[row])
            rows[kept.count++] = row;
    *out = batch_select(input, kept);
    if (self->node->changelog == CHANGELOG_RETRACT)
        batch_mend_updates(*out, input, kept);
    return true;
}

static bool constraints_push(Operator *self, const Batch *input, Error *err) {
    CLEANUP(batch_free) Batch *output = NULL;
    TRY(dead_letter_work(self, enforce, input, &output, err));
    return !output || operator_emit(self, output, err);
}

const OperatorClass constraints_class = {
    .name = "Check",
    .size = sizeof(Operator),
    .push = constraints_push,
};
