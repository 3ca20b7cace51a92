// debezium.c: the debezium-json format.
#include "formats/change_json.h"

typedef struct {
    ChangeCodec base;
    bool schema_included;
} DebeziumCodec;

static const Option debezium_options[] = {
    JSON_OPTIONS("debezium-json"),
    {.key = "debezium-json.schema-include",
     FIELD(DebeziumCodec, schema_included),
     .fallback = "false",
     .doc = "Each message that is read has a schema, and its change is in \"payload\"."},
    {0},
};

enum { BEFORE, AFTER, OP, TIME, SOURCE, SCHEMA, PAYLOAD, DB, DB_SCHEMA, TABLE, SOURCE_TIME };

static const Field members[] = {
    MEMBER("before"), MEMBER("after"),  MEMBER("op"),      MEMBER("ts_ms"),
    MEMBER("source"), MEMBER("schema"), MEMBER("payload"),
};
static const Field source_members[] = {MEMBER("db"), MEMBER("schema"), MEMBER("table"),
                                       MEMBER("ts_ms")};
static const uint32_t source_cells[] = {DB, DB_SCHEMA, TABLE, SOURCE_TIME};

static const ChangeMetadata metadata[] = {
    {"schema", METADATA_TEXT, SCHEMA},
    {"ingestion-timestamp", METADATA_MILLIS, TIME},
    {"source.timestamp", METADATA_MILLIS, SOURCE_TIME},
    {"source.database", METADATA_TEXT, DB},
    {"source.schema", METADATA_TEXT, DB_SCHEMA},
    {"source.table", METADATA_TEXT, TABLE},
    {"source.properties", METADATA_TEXT_MAP, SOURCE},
};

static bool wants_metadata(const Decoder *decoder) {
    const ColumnList *columns = &decoder->projection->columns;
    return columns->count > 0 && columns->items[columns->count - 1] >= decoder->codec->schema.count;
}

static bool read_change(ChangeReader *reader) {
    const Cell *cells = reader->cells;
    Str op = cell_text(cells[OP]);
    if (str_is(op, "c") || str_is(op, "r"))
        return change_add_row(reader, ROW_INSERT, cells[AFTER], "after");
    if (!str_is(op, "u") && !str_is(op, "d"))
        return change_refuse_operation(reader, "op", cells[OP]);
    bool deletes = str_is(op, "d");
    if (!change_add_row(reader, deletes ? ROW_DELETE : ROW_UPDATE_BEFORE, cells[BEFORE], "before"))
        return decoder_hint(reader->decoder, "A PostgreSQL table needs REPLICA IDENTITY FULL.");
    return deletes || change_add_row(reader, ROW_UPDATE_AFTER, cells[AFTER], "after");
}

static bool debezium_read(ChangeReader *reader) {
    Decoder *decoder = reader->decoder;
    Cell *cells = reader->cells;
    Cell payload = cells[PAYLOAD];
    bool included = ((const DebeziumCodec *)decoder->codec)->schema_included;
    if (included && payload.kind == CELL_NULL) // A tombstone.
        return true;
    if (included != cell_is_object(payload) && (included || cells[OP].kind == CELL_MISSING)) {
        decoder_fail(decoder, reader->message, "the message has %s \"payload\"",
                     included ? "no" : "its change in");
        return decoder_hint(decoder, "Set 'debezium-json.schema-include' = '%s'.",
                            included ? "false" : "true");
    }
    JsonShape change = {members, SCHEMA, .spare_slot = MAX_ENVELOPE_CELLS};
    JsonShape source = {source_members, COUNT_OF(source_members), source_cells, MAX_ENVELOPE_CELLS};
    if (included)
        json_split_object(decoder, payload, &change, cells);
    if (wants_metadata(decoder) && cell_is_object(cells[SOURCE]))
        json_split_object(decoder, cells[SOURCE], &source, cells);
    return read_change(reader);
}

static bool debezium_prepare(Codec *codec, Arena *arena, const Settings *options, Error *err) {
    static const Envelope envelope = {members, COUNT_OF(members), metadata, COUNT_OF(metadata),
                                      debezium_read};
    if (((const DebeziumCodec *)codec)->schema_included)
        codec->read_only_option = "debezium-json.schema-include";
    return change_prepare(codec, &envelope, arena, options, err);
}

static bool debezium_encode(const Codec *codec, const Batch *batch, size_t row, Buffer *out,
                            Error *err) {
    bool terse = ((const JsonCodec *)codec)->omit_nulls;
    if (row_kind_retracts(batch_kind(batch, row)))
        return change_encode(codec, batch, row, "{\"before\":",
                             terse ? ",\"op\":\"d\"}" : ",\"after\":null,\"op\":\"d\"}", out, err);
    return change_encode(codec, batch, row,
                         terse ? "{\"after\":" : "{\"before\":null,\"after\":", ",\"op\":\"c\"}",
                         out, err);
}

const Format debezium_json_format = {
    .name = "debezium-json",
    .doc = "Changes as Debezium writes them.",
    .options = debezium_options,
    .size = sizeof(DebeziumCodec),
    .changelog = CHANGELOG_RETRACT,
    .prepare = debezium_prepare,
    .begin = change_begin,
    .split = change_split,
    .convert = change_convert,
    .encode = debezium_encode,
};
