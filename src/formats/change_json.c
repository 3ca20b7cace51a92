#include "formats/change_json.h"

#include "base/values/number.h"

static Type metadata_type(Arena *arena, MetadataKind kind) {
    Type text = type_of(TYPE_VARCHAR);
    switch (kind) {
    case METADATA_TEXT:
        return text;
    case METADATA_TEXT_ARRAY:
        return type_array(arena, text);
    case METADATA_TEXT_MAP:
        return type_map(arena, text, text);
    case METADATA_INT_MAP:
        return type_map(arena, text, type_of(TYPE_INT));
    default:
        return type_sized(TYPE_TIMESTAMP_LTZ, 3);
    }
}

bool change_prepare(Codec *codec, const Envelope *envelope, Arena *arena, const Settings *options,
                    Error *err) {
    ((ChangeCodec *)codec)->envelope = envelope;
    for (size_t i = 0; i < envelope->metadata_count; i++) {
        const ChangeMetadata *metadata = &envelope->metadata[i];
        ARRAY_PUSH(arena, &codec->metadata,
                   (Field){str_from(metadata->key), metadata_type(arena, metadata->kind)});
    }
    return json_prepare(codec, arena, options, err);
}

static const Envelope *envelope_of(const Decoder *decoder) {
    return ((const ChangeCodec *)decoder->codec)->envelope;
}

void change_begin(Decoder *decoder) {
    const Envelope *envelope = envelope_of(decoder);
    ChangeReader *reader = ARENA_NEW(decoder->scratch, ChangeReader);
    reader->decoder = decoder;
    reader->envelope_shape =
        json_shape(decoder, envelope->members, envelope->member_count, NULL, MAX_ENVELOPE_CELLS);
    reader->row_shape = json_row_shape(decoder);
    decoder->state = reader;
}

static const char *read_message(Decoder *decoder, JsonScanner *scanner, const char *at) {
    ChangeReader *reader = decoder->state;
    reader->message = at;
    json_clear_cells(reader->cells, MAX_ENVELOPE_CELLS, at);
    if (*at == '{') {
        at = json_scan_object(scanner, at, &reader->envelope_shape, reader->cells);
        return at && envelope_of(decoder)->read(reader) ? at : NULL;
    }
    Cell value;
    at = json_scan_value(scanner, at, &value);
    if (!at || value.kind == CELL_NULL) // That is how a dump of a topic shows a tombstone.
        return at;
    decoder_fail(decoder, value.data, "a %s message must be an object",
                 decoder->codec->format->name);
    return NULL;
}

bool change_split(Decoder *decoder, size_t *position) {
    return json_split_record(decoder, position, read_message);
}

bool change_convert(Decoder *decoder, Vector *vector, size_t row, Cell cell) {
    size_t physical_count = decoder->codec->schema.count;
    if (decoder->column < physical_count || vector->type.id != TYPE_TIMESTAMP_LTZ)
        return json_convert(decoder, vector, row, cell);
    int64_t time;
    if (!integer_parse(cell_text(cell), &time) || time > INT64_MAX / MICROS_PER_SECOND ||
        time < INT64_MIN / MICROS_PER_SECOND)
        return decoder_reject(decoder, cell.data, cell_text(cell), vector->type);
    MetadataKind kind = envelope_of(decoder)->metadata[decoder->column - physical_count].kind;
    VALUES(vector, int64_t)[row] = time * (kind == METADATA_SECONDS ? MICROS_PER_SECOND : 1000);
    return true;
}

static bool require_object(ChangeReader *reader, Cell object, const char *name) {
    return cell_is_object(object) ||
           decoder_fail(reader->decoder, object.data, "the message has no row in \"%s\"", name);
}

static Cell *add_row(ChangeReader *reader, RowKind kind, Cell object) {
    Decoder *decoder = reader->decoder;
    const Envelope *envelope = envelope_of(decoder);
    const uint32_t *metadata_slots = decoder->projection->slots + decoder->codec->schema.count;
    Cell *cells = decoder_add_row(decoder);
    decoder_set_kind(decoder, kind);
    json_clear_cells(cells, decoder->width, object.data);
    json_split_object(decoder, object, &reader->row_shape, cells);
    for (size_t i = 0; i < envelope->metadata_count; i++)
        cells[metadata_slots[i]] = reader->cells[envelope->metadata[i].cell];
    return cells;
}

bool change_add_row(ChangeReader *reader, RowKind kind, Cell object, const char *name) {
    TRY(require_object(reader, object, name));
    add_row(reader, kind, object);
    return true;
}

bool change_add_update(ChangeReader *reader, Cell data, Cell old) {
    TRY(require_object(reader, data, "data") && require_object(reader, old, "old"));
    JsonShape changed = reader->row_shape;
    changed.lead_count = 0; // It is unlike the rows, and would only spoil their leads.
    json_split_object(reader->decoder, old, &changed, add_row(reader, ROW_UPDATE_BEFORE, data));
    add_row(reader, ROW_UPDATE_AFTER, data);
    return true;
}

bool change_refuse_operation(ChangeReader *reader, const char *name, Cell value) {
    Decoder *decoder = reader->decoder;
    const char *format = decoder->codec->format->name;
    if (value.kind == CELL_MISSING)
        return decoder_fail(decoder, value.data, "the %s message has no \"%s\"", format, name);
    decoder_fail(decoder, value.data, "the %s message has the unknown \"%s\" \"%s\"", format, name,
                 str_excerpt(decoder->scratch, cell_text(value)).data);
    return decoder_hint(decoder, "To skip such messages, set '%s.ignore-parse-errors' = 'true'.",
                        format);
}

bool change_encode(const Codec *codec, const Batch *batch, size_t row, const char *before,
                   const char *after, Buffer *out, Error *err) {
    buffer_append_text(out, before);
    TRY(json_encode(codec, batch, row, out, err));
    buffer_append_text(out, after);
    return true;
}
