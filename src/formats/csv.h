// csv.h: the csv format, in three parts: its options, its reader and its writer.
#pragma once

#include "formats/decoder.h"

extern const Format csv_format;

typedef enum { HEADER_AUTO, HEADER_TRUE, HEADER_FALSE } CsvHeader;

enum { CSV_NO_BYTE = 256 }; // Equals no char.

typedef struct {
    Codec base;
    Str delimiter; // One character each, though perhaps several bytes.
    Str element_delimiter;
    Str quote_option;
    Str escape_option;
    Str null_literal; // `data` is NULL if there is none.
    bool disable_quote;
    bool allow_comments;
    bool scientific;
    CsvHeader header;
    int64_t skip_lines;

    int quote; // A char, or CSV_NO_BYTE.
    int escape;
    int short_delimiter;    // CSV_NO_BYTE if the delimiter is several bytes.
    bool empty_row_is_data; // Every column can read an empty field.
    bool forces_quotes[256];
} CsvCodec;

// Which column each of a file's fields is.
typedef struct {
    size_t field_count;
    const size_t *columns; // CSV_NO_COLUMN for a field that the table does not have.
} CsvLayout;

#define CSV_NO_COLUMN SIZE_MAX

typedef enum {
    FIELD_MORE,     // A delimiter follows it.
    FIELD_LAST,     // A line end follows it.
    FIELD_UNCLOSED, // Its quote is still open at the end of the text.
    FIELD_TRAILED,  // Something else follows its closing quote.
} FieldEnd;

// Reads the field at *position, and moves past what ends it. It uses only the decoder's codec,
// text, marks and end.
FieldEnd csv_read_field(Decoder *decoder, size_t *position, Cell *out);
// The result may be in `scratch`.
Str csv_cell_text(const CsvCodec *csv, Cell cell, Buffer *scratch);
// Whether the line at `position` is a comment or has nothing but spaces; if so, moves past it.
bool csv_skip_empty_line(const Decoder *decoder, size_t *position);

MUST_USE bool csv_read_preamble(const Codec *codec, Preamble *preamble, Error *err);
void csv_begin(Decoder *decoder);
MUST_USE bool csv_split(Decoder *decoder, size_t *position);
MUST_USE bool csv_convert(Decoder *decoder, Vector *vector, size_t row, Cell cell);

void csv_write_preamble(const Codec *codec, Buffer *out);
MUST_USE bool csv_encode(const Codec *codec, const Batch *batch, size_t row, Buffer *out,
                         Error *err);
