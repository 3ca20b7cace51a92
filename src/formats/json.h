// json.h: the json format, and what the formats of changes share with it.
#pragma once

#include "formats/json_scanner.h"

extern const Format json_format;
extern const Format debezium_json_format;
extern const Format canal_json_format;
extern const Format maxwell_json_format;

typedef enum { NULL_KEY_FAIL, NULL_KEY_DROP, NULL_KEY_LITERAL } NullKeyMode;

typedef struct {
    Codec base;
    NullKeyMode null_key_mode;
    Str null_key_literal;
    bool omit_nulls;
    Str *keys; // For each column, as it is written: quoted, and with the colon.
} JsonCodec;

// Rows of an option table, for a configuration that starts with a JsonCodec.
// clang-format off
#define JSON_OPTIONS(prefix)                                                                    \
    {.key = prefix ".ignore-parse-errors", FIELD(JsonCodec, base.ignore_errors),                \
     .fallback = "false",                                                                       \
     .doc = "A value that does not fit its column becomes NULL, and a bad record is skipped."}, \
    {.key = prefix ".timestamp-format.standard",                                                \
     CHOICE_FIELD(JsonCodec, base.timestamps, "SQL", "ISO-8601", "RFC-3339"),                   \
     .fallback = "SQL",                                                                         \
     .doc = "SQL puts a space between the date and the time, and ISO-8601 a T. RFC-3339 also "  \
            "ends every timestamp with Z, as Flink did before 1.11."},                          \
    {.key = prefix ".map-null-key.mode",                                                        \
     CHOICE_FIELD(JsonCodec, null_key_mode, "FAIL", "DROP", "LITERAL"), .fallback = "FAIL",     \
     .doc = "What to do with a NULL key when writing a MAP."},                                  \
    {.key = prefix ".map-null-key.literal", FIELD(JsonCodec, null_key_literal),                 \
     .fallback = "null", .doc = "The key that LITERAL writes."},                                \
    {.key = prefix ".encode.decimal-as-plain-number", FIELD(JsonCodec, base.plain_decimals),    \
     .fallback = "false", .doc = "DECIMALs keep their scale, and never get an exponent."},      \
    {.key = prefix ".encode.ignore-null-fields", FIELD(JsonCodec, omit_nulls),                  \
     .fallback = "false", .doc = "Leave NULL columns out of the object."}
// clang-format on

MUST_USE bool json_prepare(Codec *codec, Arena *arena, const Settings *options, Error *err);

// Reads one record's value, adding its rows. Returns the position after it, or NULL: with the
// scanner's failure set if the JSON is malformed, else after decoder_fail.
typedef const char *(*JsonRecordReader)(Decoder *decoder, JsonScanner *scanner, const char *at);
// The `split` of a format whose records are JSON values.
MUST_USE bool json_split_record(Decoder *decoder, size_t *position, JsonRecordReader read);

JsonShape json_shape(Decoder *decoder, const Field *fields, size_t count, const uint32_t *slots,
                     uint32_t spare_slot);
JsonShape json_row_shape(Decoder *decoder); // Of the physical columns.
void json_clear_cells(Cell *cells, size_t count, const char *at);
// Scans a CELL_NESTED that is an object.
void json_split_object(const Decoder *decoder, Cell object, JsonShape *shape, Cell *cells);
MUST_USE bool json_convert(Decoder *decoder, Vector *vector, size_t row, Cell cell);

// This one needs only the codec's options, not its schema or keys.
MUST_USE bool json_write_value(const JsonCodec *json, Buffer *out, const Vector *vector, size_t row,
                               Error *err);
MUST_USE bool json_encode(const Codec *codec, const Batch *batch, size_t row, Buffer *out,
                          Error *err);
