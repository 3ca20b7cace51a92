// change_json.h: what debezium-json, canal-json and maxwell-json share. Each message is an envelope
// around rows. It is cut into cells as a row is, and the rows and the metadata are taken from
// those.
#pragma once

#include "formats/json.h"

enum { MAX_ENVELOPE_CELLS = 16 };

typedef enum {
    METADATA_TEXT,
    METADATA_MILLIS, // A TIMESTAMP_LTZ(3), from a number.
    METADATA_SECONDS,
    METADATA_TEXT_ARRAY,
    METADATA_TEXT_MAP,
    METADATA_INT_MAP,
} MetadataKind;

typedef struct {
    const char *key;
    MetadataKind kind;
    size_t cell; // Of the envelope.
} ChangeMetadata;

typedef struct ChangeReader ChangeReader;

typedef struct {
    const Field *members; // Only their names. Each has the cell at its position.
    size_t member_count;
    const ChangeMetadata *metadata;
    size_t metadata_count;
    MUST_USE bool (*read)(ChangeReader *reader); // Adds the rows of the envelope.
} Envelope;

typedef struct {
    JsonCodec base;
    const Envelope *envelope;
} ChangeCodec;

struct ChangeReader {
    Decoder *decoder;
    const char *message;
    Cell cells[MAX_ENVELOPE_CELLS + 1];
    JsonShape envelope_shape;
    JsonShape row_shape;
};

#define MEMBER(literal)                          \
    {                                            \
        .name = { literal, sizeof(literal) - 1 } \
    }

MUST_USE bool change_prepare(Codec *codec, const Envelope *envelope, Arena *arena,
                             const Settings *options, Error *err);
void change_begin(Decoder *decoder);
MUST_USE bool change_split(Decoder *decoder, size_t *position);
MUST_USE bool change_convert(Decoder *decoder, Vector *vector, size_t row, Cell cell);

// `name` is the member that should hold the object, for the error if it does not.
MUST_USE bool change_add_row(ChangeReader *reader, RowKind kind, Cell object, const char *name);
// Adds -U and +U. `old` holds only the columns that changed.
MUST_USE bool change_add_update(ChangeReader *reader, Cell data, Cell old);
MUST_USE bool change_refuse_operation(ChangeReader *reader, const char *name, Cell value);

// The row between two texts.
MUST_USE bool change_encode(const Codec *codec, const Batch *batch, size_t row, const char *before,
                            const char *after, Buffer *out, Error *err);
