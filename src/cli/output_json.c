#include "cli/output.h"

#include <math.h>

#include "base/values/encoding.h"
#include "base/values/json.h"
#include "vector/value_text.h"

typedef struct {
    ResultWriter base;
    Str opening; // Up to the value of the op.
} JsonWriter;

static void append_value(ResultWriter *self, const Vector *vector, size_t row);

static void append_as_string(ResultWriter *self, const Vector *vector, size_t row) {
    if (type_is_text(vector->type) && !vector_is_null(vector, row)) {
        json_append_quoted(&self->out, VALUES(vector, Str)[row]);
        return;
    }
    CLEANUP(buffer_free) Buffer text = {0};
    if (type_is_binary(vector->type) && !vector_is_null(vector, row))
        base64_encode(&text, VALUES(vector, Str)[row]);
    else
        value_format(&text, vector, row, self->time_zone);
    json_append_quoted(&self->out, buffer_str(&text));
}

static void append_member(ResultWriter *self, Str name, const Vector *vector, size_t row) {
    json_append_quoted(&self->out, name);
    buffer_append_char(&self->out, ':');
    append_value(self, vector, row);
}

static void append_row(ResultWriter *self, const Vector *vector, size_t row) {
    buffer_append_char(&self->out, '{');
    for (size_t i = 0; i < vector->type.field_count; i++) {
        buffer_append_text(&self->out, i ? "," : "");
        append_member(self, vector->type.fields[i].name, &vector->children[i], row);
    }
    buffer_append_char(&self->out, '}');
}

static void append_list(ResultWriter *self, const Vector *vector, size_t row) {
    bool is_map = vector->type.id == TYPE_MAP;
    ListSlice slice = VALUES(vector, ListSlice)[row];
    buffer_append_char(&self->out, is_map ? '{' : '[');
    for (size_t i = 0; i < slice.length; i++) {
        buffer_append_text(&self->out, i ? "," : "");
        if (is_map) {
            append_as_string(self, &vector->children[0], slice.offset + i);
            buffer_append_char(&self->out, ':');
        }
        append_value(self, &vector->children[is_map], slice.offset + i);
    }
    buffer_append_char(&self->out, is_map ? '}' : ']');
}

static bool is_json_number(const Vector *vector, size_t row) {
    if (vector->type.id == TYPE_DOUBLE)
        return isfinite(VALUES(vector, double)[row]);
    if (vector->type.id == TYPE_FLOAT)
        return isfinite(VALUES(vector, float)[row]);
    return type_is_numeric(vector->type);
}

static void append_value(ResultWriter *self, const Vector *vector, size_t row) {
    if (vector_is_null(vector, row))
        buffer_append_text(&self->out, "null");
    else if (vector->physical == PHYSICAL_BOOL)
        buffer_append_text(&self->out, VALUES(vector, bool)[row] ? "true" : "false");
    else if (vector->physical == PHYSICAL_STRUCT)
        append_row(self, vector, row);
    else if (vector->physical == PHYSICAL_LIST)
        append_list(self, vector, row);
    else if (is_json_number(vector, row))
        value_format(&self->out, vector, row, self->time_zone);
    else
        append_as_string(self, vector, row);
}

static void json_begin(ResultWriter *self) {
    Str key = STR("op");
    size_t position;
    while (schema_find(&self->schema, key, &position))
        key = str_format(self->arena, "_%s", key.data);
    ((JsonWriter *)self)->opening = str_format(self->arena, "{\"%s\":", key.data);
}

static void json_append(ResultWriter *self, const Batch *batch) {
    for (size_t row = 0; row < batch->rows; row++) {
        buffer_append_str(&self->out, ((JsonWriter *)self)->opening);
        json_append_quoted(&self->out, str_from(row_kind_symbol(batch_kind(batch, row))));
        for (size_t column = 0; column < batch->column_count; column++) {
            buffer_append_char(&self->out, ',');
            append_member(self, self->schema.items[column].name, &batch->columns[column], row);
        }
        buffer_append_text(&self->out, "}\n");
    }
}

const ResultFormat output_json = {
    .name = "json",
    .size = sizeof(JsonWriter),
    .begin = json_begin,
    .append = json_append,
};
