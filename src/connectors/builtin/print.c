// print.c: the sink that shows each change on a line, with values spelled as Java spells them.
#include <errno.h>
#include <stdio.h>

#include "connectors/builtin/datagen.h"
#include "vector/value_text.h"

typedef struct {
    Str identifier;
    bool standard_error;
    int64_t parallelism;
} PrintConfig;

static const Option print_options[] = {
    {.key = "print-identifier",
     FIELD(PrintConfig, identifier),
     .doc = "Text to put before each line."},
    {.key = "standard-error",
     FIELD(PrintConfig, standard_error),
     .fallback = "false",
     .doc = "Print to stderr instead of stdout."},
    {.key = "sink.parallelism",
     FIELD(PrintConfig, parallelism),
     .min = 1,
     .max = 128,
     .doc = "Number of writers; by default that of the input. Several number their lines."},
    {0},
};

// Java writes a fraction in groups of three digits, and a local time's seconds only if needed.
static void print_clock(Buffer *out, int64_t seconds, int32_t nanos, bool always_seconds) {
    buffer_printf(out, "%02d:%02d", (int)(seconds / 3600), (int)(seconds / 60 % 60));
    if (always_seconds || seconds % 60 || nanos)
        buffer_printf(out, ":%02d", (int)(seconds % 60));
    if (nanos % 1000)
        buffer_printf(out, ".%09d", nanos);
    else if (nanos % 1000000)
        buffer_printf(out, ".%06d", nanos / 1000);
    else if (nanos)
        buffer_printf(out, ".%03d", nanos / 1000000);
}

static void print_timestamp(Buffer *out, Timestamp value, bool instant) {
    date_format(out, (int32_t)floor_divide(value.seconds, SECONDS_PER_DAY));
    buffer_append_char(out, 'T');
    print_clock(out, floor_modulo(value.seconds, SECONDS_PER_DAY), value.nanos, instant);
    if (instant)
        buffer_append_char(out, 'Z');
}

static void print_bytes(Buffer *out, Str bytes) {
    buffer_append_char(out, '[');
    for (size_t i = 0; i < bytes.len; i++)
        buffer_printf(out, "%s%d", i ? ", " : "", (signed char)bytes.data[i]);
    buffer_append_char(out, ']');
}

static void print_value(Buffer *out, const Vector *vector, size_t row);

static void print_row(Buffer *out, RowKind kind, const Vector *fields, size_t count, size_t row) {
    buffer_append_text(out, row_kind_symbol(kind));
    buffer_append_char(out, '[');
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(out, i ? ", " : "");
        print_value(out, &fields[i], row);
    }
    buffer_append_char(out, ']');
}

static void print_list(Buffer *out, const Vector *list, size_t row) {
    bool is_map = list->type.id == TYPE_MAP;
    ListSlice slice = VALUES(list, ListSlice)[row];
    buffer_append_char(out, is_map ? '{' : '[');
    for (size_t i = 0; i < slice.length; i++) {
        buffer_append_text(out, i ? ", " : "");
        print_value(out, &list->children[0], slice.offset + i);
        if (is_map) {
            buffer_append_char(out, '=');
            print_value(out, &list->children[1], slice.offset + i);
        }
    }
    buffer_append_char(out, is_map ? '}' : ']');
}

static void print_value(Buffer *out, const Vector *vector, size_t row) {
    if (vector_is_null(vector, row)) {
        buffer_append_text(out, "null");
        return;
    }
    switch (vector->type.id) {
    case TYPE_BOOLEAN:
        buffer_append_text(out, VALUES(vector, bool)[row] ? "true" : "false");
        break;
    case TYPE_BINARY:
    case TYPE_VARBINARY:
        print_bytes(out, VALUES(vector, Str)[row]);
        break;
    case TYPE_TIME: {
        int64_t micros = VALUES(vector, int64_t)[row];
        print_clock(out, micros / MICROS_PER_SECOND, micros % MICROS_PER_SECOND * 1000, false);
        break;
    }
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_LTZ:
        print_timestamp(out, vector_get_timestamp(vector, row),
                        vector->type.id == TYPE_TIMESTAMP_LTZ);
        break;
    case TYPE_ARRAY:
    case TYPE_MAP:
        print_list(out, vector, row);
        break;
    case TYPE_ROW:
        print_row(out, ROW_INSERT, vector->children, vector->type.field_count, row);
        break;
    default:
        value_format(out, vector, row, time_zone_utc());
    }
}

static void print_prefix(Buffer *out, const Operator *self) {
    const PrintConfig *config = self->node->config;
    bool numbered = self->node->parallelism > 1;
    buffer_append_str(out, config->identifier);
    if (numbered)
        buffer_printf(out, "%s%zu", config->identifier.len ? ":" : "", self->instance + 1);
    if (numbered || config->identifier.len)
        buffer_append_text(out, "> ");
}

static bool print_push(Operator *self, const Batch *borrowed, Error *err) {
    const PrintConfig *config = self->node->config;
    CLEANUP(buffer_free) Buffer text = {0};
    for (size_t row = 0; row < borrowed->rows; row++) {
        print_prefix(&text, self);
        print_row(&text, batch_kind(borrowed, row), borrowed->columns, borrowed->column_count, row);
        buffer_append_char(&text, '\n');
    }
    // One call, so that the lines of several writers do not mix.
    FILE *stream = config->standard_error ? stderr : stdout;
    if (fwrite(text.data, 1, text.len, stream) != text.len || fflush(stream) != 0)
        return FAIL(err, "cannot print rows: %s", strerror(errno));
    return true;
}

static const OperatorClass print_class = {
    .name = "print",
    .size = sizeof(Operator),
    .push = print_push,
};

static bool print_plan(const TableUse *table, SinkPlan *out, Error *err) {
    PrintConfig *config = ARENA_NEW(table->arena, PrintConfig);
    TRY(datagen_excuse_options(table, print_options, "connector \"print\"", err));
    TRY(options_read(table->arena, print_options, &table->options, config, err));
    *out = (SinkPlan){
        .class = &print_class,
        .config = config,
        .accepts = CHANGELOG_RETRACT,
        .parallelism = (size_t)config->parallelism,
        .identity = STR("print"),
    };
    return true;
}

const Connector print_connector = {
    .name = "print",
    .doc = "Prints each change on a line.",
    .options = (const Option *const[]){print_options, NULL},
    .plan_sink = print_plan,
};
