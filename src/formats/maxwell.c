// maxwell.c: the maxwell-json format.
#include "formats/change_json.h"

static const Option maxwell_options[] = {JSON_OPTIONS("maxwell-json"), {0}};

enum { DATA, OLD, OPERATION, DATABASE, TABLE, KEY_NAMES, TIME };

static const Field members[] = {
    MEMBER("data"),     MEMBER("old"),   MEMBER("type"),
    MEMBER("database"), MEMBER("table"), MEMBER("primary_key_columns"),
    MEMBER("ts"),
};

static const ChangeMetadata metadata[] = {
    {"database", METADATA_TEXT, DATABASE},
    {"table", METADATA_TEXT, TABLE},
    {"primary-key-columns", METADATA_TEXT_ARRAY, KEY_NAMES},
    {"ingestion-timestamp", METADATA_SECONDS, TIME},
};

static bool maxwell_read(ChangeReader *reader) {
    const Cell *cells = reader->cells;
    Str type = cell_text(cells[OPERATION]);
    if (str_is(type, "insert"))
        return change_add_row(reader, ROW_INSERT, cells[DATA], "data");
    if (str_is(type, "update"))
        return change_add_update(reader, cells[DATA], cells[OLD]);
    if (str_is(type, "delete"))
        return change_add_row(reader, ROW_DELETE, cells[DATA], "data");
    return change_refuse_operation(reader, "type", cells[OPERATION]);
}

static bool maxwell_prepare(Codec *codec, Arena *arena, const Settings *options, Error *err) {
    static const Envelope envelope = {members, COUNT_OF(members), metadata, COUNT_OF(metadata),
                                      maxwell_read};
    return change_prepare(codec, &envelope, arena, options, err);
}

static bool maxwell_encode(const Codec *codec, const Batch *batch, size_t row, Buffer *out,
                           Error *err) {
    bool retracts = row_kind_retracts(batch_kind(batch, row));
    return change_encode(codec, batch, row,
                         "{\"data\":", retracts ? ",\"type\":\"delete\"}" : ",\"type\":\"insert\"}",
                         out, err);
}

const Format maxwell_json_format = {
    .name = "maxwell-json",
    .doc = "Changes as Maxwell writes them.",
    .options = maxwell_options,
    .size = sizeof(ChangeCodec),
    .changelog = CHANGELOG_RETRACT,
    .prepare = maxwell_prepare,
    .begin = change_begin,
    .split = change_split,
    .convert = change_convert,
    .encode = maxwell_encode,
};
