// The gateway writes values with Flink's json format, so ours reads them, once each row's list of
// fields has been made an object. Its members are named by number, since a query's names may
// repeat.
#include "flink/gateway_rows.h"

bool gateway_rows_plan(Arena *arena, const Schema *schema, const Projection **out, Error *err) {
    Schema numbered = {0};
    for (size_t i = 0; i < schema->count; i++)
        ARRAY_PUSH(arena, &numbered, (Field){str_format(arena, "%zu", i), schema->items[i].type});
    Settings options = {0};
    settings_put(arena, &options,
                 (Setting){STR("json.timestamp-format.standard"), STR("ISO-8601")});
    const Format *json;
    const Codec *codec;
    TRY(format_find(&(Setting){.value = STR("json")}, &json, err));
    TRY(codec_new(arena, json, numbered, &options, &codec, err));
    *out = projection_new(arena, codec, column_list_range(arena, schema->count));
    return true;
}

static void append_object(Buffer *out, const JsonNode *fields) {
    size_t column = 0;
    buffer_append_char(out, '{');
    FOR_EACH_CHILD(field, fields) {
        buffer_printf(out, "%s\"%zu\":", column ? "," : "", column);
        buffer_append_str(out, field->text);
        column++;
    }
    buffer_append_text(out, "}\n");
}

static bool read_kind(const JsonNode *row, RowKind *out) {
    static const char *const names[] = {
        [ROW_INSERT] = "\"INSERT\"",
        [ROW_UPDATE_BEFORE] = "\"UPDATE_BEFORE\"",
        [ROW_UPDATE_AFTER] = "\"UPDATE_AFTER\"",
        [ROW_DELETE] = "\"DELETE\"",
    };
    const JsonNode *kind = json_member(row, STR("kind"));
    for (*out = 0; kind && *out < COUNT_OF(names); ++*out)
        if (str_is(kind->text, names[*out]))
            return true;
    return false;
}

// The gateway sends an instant as the session's wall-clock time, marked as UTC, except within a
// ROW.
static void restore_instants(Vector *vector, size_t rows, const TimeZone *zone) {
    TypeId id = vector->type.id;
    if (id == TYPE_ARRAY || id == TYPE_MAP)
        restore_instants(&vector->children[0], vector->child_rows, zone);
    if (id == TYPE_MAP)
        restore_instants(&vector->children[1], vector->child_rows, zone);
    for (size_t row = 0; id == TYPE_TIMESTAMP_LTZ && row < rows; row++) {
        Timestamp value = vector_get_timestamp(vector, row);
        value.seconds = time_zone_to_instant(zone, value.seconds);
        vector_set_timestamp(vector, row, value);
    }
}

bool gateway_rows_decode(const Projection *plan, const TimeZone *zone, Page page, Batch **out,
                         Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    CLEANUP(buffer_free) Buffer lines = {0};
    ARRAY(RowKind) kinds = {0};
    FOR_EACH_CHILD(row, page) {
        const JsonNode *fields = json_member(row, STR("fields"));
        RowKind kind;
        if (!fields || fields->count != plan->columns.count || !read_kind(row, &kind))
            return FAIL(err, "a row from Flink does not have the query's columns");
        ARRAY_PUSH(arena, &kinds, kind);
        append_object(&lines, fields);
    }
    block_pad(buffer_reserve(&lines, BLOCK_PADDING));
    Str text = {arena_copy(arena, lines.data, lines.len + BLOCK_PADDING), lines.len};
    Block block = {.text = text, .arena = arena, .last = true, .expected_rows = kinds.count};
    Decoded decoded;
    block_decode(plan, &block, &decoded);
    *out = decoded.batch;
    if (decoded.failure.found)
        return FAIL(err, "cannot read a row from Flink: %s", decoded.failure.error.message);
    for (size_t row = 0; row < MIN(kinds.count, decoded.batch->rows); row++)
        batch_set_kind(decoded.batch, row, kinds.items[row]);
    for (size_t column = 0; column < plan->columns.count; column++)
        restore_instants(&decoded.batch->columns[column], decoded.batch->rows, zone);
    return true;
}
