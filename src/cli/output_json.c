#include "cli/output.h"

#include "base/values/json.h"
#include "formats/json.h"

typedef struct {
    ResultWriter base;
    Str opening; // Up to the value of the op.
} JsonWriter;

static const JsonCodec codec = {
    .base.plain_decimals = true,
    .null_key_mode = NULL_KEY_LITERAL,
    .null_key_literal = {"null", sizeof "null" - 1},
};

static void json_begin(ResultWriter *self) {
    Str key = STR("op");
    size_t position;
    while (schema_find(&self->schema, key, &position))
        key = str_format(self->arena, "_%s", key.data);
    ((JsonWriter *)self)->opening = str_format(self->arena, "{\"%s\":", key.data);
}

static void append_member(Buffer *out, Str name, const Vector *vector, size_t row) {
    buffer_append_char(out, ',');
    json_append_quoted(out, name);
    buffer_append_char(out, ':');
    Error err;
    bool written = json_write_value(&codec, out, vector, row, &err);
    ASSERT(written); // Only a NULL key can fail, and this codec has a spelling for it.
}

static void json_append(ResultWriter *self, const Batch *batch) {
    for (size_t row = 0; row < batch->rows; row++) {
        buffer_append_str(&self->out, ((JsonWriter *)self)->opening);
        json_append_quoted(&self->out, str_from(row_kind_symbol(batch_kind(batch, row))));
        for (size_t column = 0; column < batch->column_count; column++)
            append_member(&self->out, self->schema.items[column].name, &batch->columns[column],
                          row);
        buffer_append_text(&self->out, "}\n");
    }
}

const ResultFormat output_json = {
    .name = "json",
    .size = sizeof(JsonWriter),
    .begin = json_begin,
    .append = json_append,
};
