#include "formats/raw.h"

#include "formats/scalar_reader.h"

typedef enum { RAW_BIG_ENDIAN, RAW_LITTLE_ENDIAN } Endianness;

typedef struct {
    Codec base;
    Endianness endianness;
    size_t width; // Of a number, in bytes; 0 for text and bytes.
} RawCodec;

static const Option raw_options[] = {
    {.key = "raw.charset",
     FIELD(RawCodec, base.charset),
     .fallback = "UTF-8",
     .doc = "The encoding of a text column, by its iconv name."},
    {.key = "raw.endianness",
     CHOICE_FIELD(RawCodec, endianness, "big-endian", "little-endian"),
     .fallback = "big-endian",
     .doc = "The order of a number's bytes."},
    {0},
};

static bool raw_prepare(Codec *codec, Arena *arena, const Settings *options, Error *err) {
    static const size_t widths[TYPE_ROW + 1] = {
        [TYPE_BOOLEAN] = 1, [TYPE_TINYINT] = 1, [TYPE_SMALLINT] = 2, [TYPE_INT] = 4,
        [TYPE_BIGINT] = 8,  [TYPE_FLOAT] = 4,   [TYPE_DOUBLE] = 8,
    };
    if (codec->schema.count != 1)
        return FAIL(err, "the raw format needs exactly one physical column, not %zu",
                    codec->schema.count);
    Type type = codec->schema.items[0].type;
    ((RawCodec *)codec)->width = widths[type.id];
    if (!widths[type.id] && type_physical(type) != PHYSICAL_STR)
        return FAIL(err, "the raw format cannot hold a column of %s", type_name(arena, type));
    if (!type_is_text(type))
        codec->charset = (Str){0};
    codec->marked = (MarkedBytes){{'\n', '\n', '\n', '\n', '\n'}};
    return true;
}

static bool raw_split(Decoder *decoder, size_t *position) {
    bool is_message = decoder->block->message_ends;
    size_t end = is_message ? decoder->end : marks_next(decoder->marks, *position);
    Cell cell = {decoder->text + *position, (uint32_t)(end - *position), CELL_TEXT};
    if (!is_message && cell.len > ((const RawCodec *)decoder->codec)->width &&
        cell.data[cell.len - 1] == '\r')
        cell.len--;
    decoder_add_row(decoder)[decoder->projection->slots[0]] = cell;
    *position = end + 1;
    return true;
}

static bool raw_convert(Decoder *decoder, Vector *vector, size_t row, Cell cell) {
    const RawCodec *raw = (const RawCodec *)decoder->codec;
    if (type_is_text(vector->type))
        return scalar_read(decoder, vector, row, cell.data, cell_text(cell));
    if (type_is_binary(vector->type)) {
        VALUES(vector, Str)[row] = cell_text(cell);
        return true;
    }
    if (cell.len != raw->width) {
        decoder_reject(decoder, cell.data, cell_text(cell), vector->type);
        return decoder_hint(decoder, "In the raw format it is %zu bytes, not digits.", raw->width);
    }
    // The bytes go at the top of a word, so that shifting them down extends the sign.
    uint64_t word = word_load(cell.data);
    size_t spare_bits = 64 - 8 * raw->width;
    word = raw->endianness == RAW_BIG_ENDIAN ? __builtin_bswap64(word) : word << spare_bits;
    int64_t value = (int64_t)word >> spare_bits;
    size_t size = physical_size(vector->physical);
    if (vector->type.id == TYPE_BOOLEAN)
        VALUES(vector, bool)[row] = value != 0;
    else
        memcpy(VALUES(vector, char) + row * size, &value, size);
    return true;
}

static bool raw_encode(const Codec *codec, const Batch *batch, size_t row, Buffer *out,
                       Error *err) {
    const RawCodec *raw = (const RawCodec *)codec;
    const Vector *vector = &batch->columns[0];
    if (vector_is_null(vector, row))
        return true;
    if (raw->width == 0) {
        buffer_append_str(out, VALUES(vector, Str)[row]);
        return true;
    }
    uint64_t bits = 0;
    size_t size = physical_size(vector->physical);
    memcpy(&bits, VALUES(vector, char) + row * size, size);
    if (raw->endianness == RAW_BIG_ENDIAN)
        buffer_append_be(out, bits, raw->width);
    else
        buffer_append_le(out, bits, raw->width);
    return true;
}

const Format raw_format = {
    .name = "raw",
    .doc = "One column, which is the whole line.",
    .options = raw_options,
    .size = sizeof(RawCodec),
    .changelog = CHANGELOG_APPEND,
    .binary_values = true,
    .charset_option = "raw.charset",
    .prepare = raw_prepare,
    .split = raw_split,
    .convert = raw_convert,
    .encode = raw_encode,
};
