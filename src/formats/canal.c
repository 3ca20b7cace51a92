// canal.c: the canal-json format.
#include "base/values/regex.h"
#include "formats/change_json.h"

typedef struct {
    ChangeCodec base;
    Str database_pattern;
    Str table_pattern;
    const Regex *databases;
    const Regex *tables;
} CanalCodec;

static const Option canal_options[] = {
    JSON_OPTIONS("canal-json"),
    {.key = "canal-json.database.include",
     FIELD(CanalCodec, database_pattern),
     .doc = "Read only the changes of databases whose whole name matches."},
    {.key = "canal-json.table.include",
     FIELD(CanalCodec, table_pattern),
     .doc = "Read only the changes of tables whose whole name matches."},
    {0},
};

enum { DATA, OLD, OPERATION, IS_DDL, DATABASE, TABLE, SQL_TYPES, KEY_NAMES, TIME, EVENT_TIME };

static const Field members[] = {
    MEMBER("data"),  MEMBER("old"),     MEMBER("type"),    MEMBER("isDdl"), MEMBER("database"),
    MEMBER("table"), MEMBER("sqlType"), MEMBER("pkNames"), MEMBER("ts"),    MEMBER("es"),
};

static const ChangeMetadata metadata[] = {
    {"database", METADATA_TEXT, DATABASE},
    {"table", METADATA_TEXT, TABLE},
    {"sql-type", METADATA_INT_MAP, SQL_TYPES},
    {"pk-names", METADATA_TEXT_ARRAY, KEY_NAMES},
    {"ingestion-timestamp", METADATA_MILLIS, TIME},
    {"event-timestamp", METADATA_MILLIS, EVENT_TIME},
};

// Clears `included` unless the name matches.
static bool filter(Decoder *decoder, const Regex *regex, Cell name, bool *included) {
    Error err;
    return !regex || !*included ||
           regex_matches(regex, json_cell_text(name, &decoder->unescaped), included, &err) ||
           decoder_fail(decoder, name.data, "%s", err.message);
}

static bool read_rows(ChangeReader *reader, RowKind kind) {
    Decoder *decoder = reader->decoder;
    const Cell *cells = reader->cells;
    bool updates = kind == ROW_UPDATE_AFTER;
    if (!cell_is_array(cells[DATA]) || (updates && !cell_is_array(cells[OLD])))
        return decoder_fail(decoder, reader->message, "the message has no array of rows in \"%s\"",
                            cell_is_array(cells[DATA]) ? "old" : "data");
    JsonWalk rows = json_walk(decoder, cells[DATA]);
    JsonWalk old_rows = json_walk(decoder, cells[updates ? OLD : DATA]);
    for (Cell row; json_walk_next(&rows, NULL, &row);) {
        Cell old = {reader->message, 0, CELL_MISSING};
        if (updates)
            json_walk_next(&old_rows, NULL, &old);
        TRY(updates ? change_add_update(reader, row, old)
                    : change_add_row(reader, kind, row, "data"));
    }
    return true;
}

static bool canal_read(ChangeReader *reader) {
    const CanalCodec *canal = (const CanalCodec *)reader->decoder->codec;
    const Cell *cells = reader->cells;
    bool included = true;
    TRY(filter(reader->decoder, canal->databases, cells[DATABASE], &included));
    TRY(filter(reader->decoder, canal->tables, cells[TABLE], &included));
    Str type = cell_text(cells[OPERATION]);
    // TRUNCATE removes rows that no message names, so passing over it would leave them behind.
    bool only_schema = str_is(cell_text(cells[IS_DDL]), "true") && !str_is(type, "TRUNCATE");
    if (!included || only_schema || str_is(type, "CREATE"))
        return true;
    if (str_is(type, "INSERT"))
        return read_rows(reader, ROW_INSERT);
    if (str_is(type, "UPDATE"))
        return read_rows(reader, ROW_UPDATE_AFTER);
    if (str_is(type, "DELETE"))
        return read_rows(reader, ROW_DELETE);
    return change_refuse_operation(reader, "type", cells[OPERATION]);
}

static bool canal_prepare(Codec *codec, Arena *arena, const Settings *options, Error *err) {
    static const Envelope envelope = {members, COUNT_OF(members), metadata, COUNT_OF(metadata),
                                      canal_read};
    CanalCodec *canal = (CanalCodec *)codec;
    if (canal->database_pattern.data)
        TRY(regex_compile(arena, canal->database_pattern, REGEX_WHOLE, &canal->databases, err));
    if (canal->table_pattern.data)
        TRY(regex_compile(arena, canal->table_pattern, REGEX_WHOLE, &canal->tables, err));
    return change_prepare(codec, &envelope, arena, options, err);
}

static bool canal_encode(const Codec *codec, const Batch *batch, size_t row, Buffer *out,
                         Error *err) {
    bool retracts = row_kind_retracts(batch_kind(batch, row));
    return change_encode(codec, batch, row, "{\"data\":[",
                         retracts ? "],\"type\":\"DELETE\"}" : "],\"type\":\"INSERT\"}", out, err);
}

const Format canal_json_format = {
    .name = "canal-json",
    .doc = "Changes as Canal writes them.",
    .options = canal_options,
    .size = sizeof(CanalCodec),
    .changelog = CHANGELOG_RETRACT,
    .prepare = canal_prepare,
    .begin = change_begin,
    .split = change_split,
    .convert = change_convert,
    .encode = canal_encode,
};
