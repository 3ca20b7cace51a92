#include "formats/csv.h"

#include "base/values/encoding.h"
#include "base/values/json.h"

static const Option csv_options[] = {
    {.key = "csv.field-delimiter",
     FIELD(CsvCodec, delimiter),
     .fallback = ",",
     .doc = "The character between fields. Escapes such as \\t and \\u0001 are understood."},
    {.key = "csv.quote-character",
     FIELD(CsvCodec, quote_option),
     .fallback = "\"",
     .doc = "The character that encloses a field, and is doubled inside it."},
    {.key = "csv.disable-quote-character",
     FIELD(CsvCodec, disable_quote),
     .fallback = "false",
     .doc = "Quotes have no special meaning, and none are written."},
    {.key = "csv.escape-character",
     FIELD(CsvCodec, escape_option),
     .doc = "A character that makes the next one literal."},
    {.key = "csv.array-element-delimiter",
     FIELD(CsvCodec, element_delimiter),
     .fallback = ";",
     .doc = "The character between the elements of an ARRAY or a ROW."},
    {.key = "csv.null-literal",
     FIELD(CsvCodec, null_literal),
     .doc = "The text that is read and written for NULL."},
    {.key = "csv.allow-comments",
     FIELD(CsvCodec, allow_comments),
     .fallback = "false",
     .doc = "Skip lines that start with #."},
    {.key = "csv.ignore-parse-errors",
     FIELD(CsvCodec, base.ignore_errors),
     .fallback = "false",
     .doc = "A bad or missing field becomes NULL, and a malformed row is skipped."},
    {.key = "csv.write-bigdecimal-in-scientific-notation",
     FIELD(CsvCodec, scientific),
     .fallback = "true",
     .doc = "DECIMALs lose their trailing zeros and may get an exponent, as in 1E+5."},
    {.key = "csv.header",
     CHOICE_FIELD(CsvCodec, header, "auto", "true", "false"),
     .fallback = "auto",
     .doc = "With true, the first record names the columns, in any order and case, and one is "
            "written. With auto, it does so if it holds every declared name, and none is written."},
    {.key = "csv.skip-lines",
     FIELD(CsvCodec, skip_lines),
     .fallback = "0",
     .doc = "Lines to pass over at the top of each file, such as a title. A table with this "
            "cannot be written."},
    {.key = "csv.charset",
     FIELD(CsvCodec, base.charset),
     .fallback = "UTF-8",
     .doc = "The encoding of the files, by its iconv name."},
    {0},
};

static Span span_of(const Settings *options, const char *key) {
    const Setting *setting = settings_find(options, str_from(key));
    return setting ? setting->span : (Span){0};
}

static bool check_character(const Settings *options, const char *key, Str value, bool ascii,
                            Error *err) {
    if (utf8_length(value) == 1 && (value.len == 1 || !ascii) && value.data[0] != '\n' &&
        value.data[0] != '\r')
        return true;
    return FAIL_AT(err, span_of(options, key),
                   "option \"%s\" must be one %scharacter other than a line end, not '%.*s'", key,
                   ascii ? "ASCII " : "", STR_ARG(value));
}

static bool prepare_characters(CsvCodec *csv, Arena *arena, const Settings *options, Error *err) {
    CLEANUP(buffer_free) Buffer unescaped = {0};
    if (csv->delimiter.len > 1 && json_unescape(&unescaped, csv->delimiter))
        csv->delimiter = str_copy(arena, buffer_str(&unescaped));
    TRY(check_character(options, "csv.field-delimiter", csv->delimiter, false, err));
    TRY(check_character(options, "csv.array-element-delimiter", csv->element_delimiter, false,
                        err));
    TRY(check_character(options, "csv.quote-character", csv->quote_option, true, err));
    if (csv->escape_option.data)
        TRY(check_character(options, "csv.escape-character", csv->escape_option, true, err));
    if (csv->disable_quote && settings_find(options, STR("csv.quote-character")))
        return FAIL_AT(err, span_of(options, "csv.quote-character"),
                       "options \"csv.quote-character\" and \"csv.disable-quote-character\" "
                       "contradict each other");

    char delimiter = csv->delimiter.data[0];
    csv->short_delimiter = csv->delimiter.len == 1 ? delimiter : CSV_NO_BYTE;
    csv->quote = csv->disable_quote ? CSV_NO_BYTE : csv->quote_option.data[0];
    csv->escape = csv->escape_option.data ? csv->escape_option.data[0] : CSV_NO_BYTE;
    if (csv->escape == csv->quote) // That is the doubling of quotes, which needs no option.
        csv->escape = CSV_NO_BYTE;
    if (delimiter == csv->quote || delimiter == csv->escape)
        return FAIL_AT(err, span_of(options, "csv.field-delimiter"),
                       "the field delimiter is also the quote or the escape character");
    csv->base.marked = (MarkedBytes){{
        '\n',
        '\r',
        delimiter,
        (char)(csv->quote == CSV_NO_BYTE ? delimiter : csv->quote),
        (char)(csv->escape == CSV_NO_BYTE ? delimiter : csv->escape),
    }};
    return true;
}

// Flink's writer quotes text with any character that sorts no later than the delimiter or the
// quote.
static void prepare_quoting(CsvCodec *csv) {
    int highest = csv->delimiter.len == 1 ? MAX(csv->short_delimiter, '\r') : UINT8_MAX;
    for (int byte = 0; byte <= UINT8_MAX; byte++)
        csv->forces_quotes[byte] = byte <= highest || byte <= csv->quote ||
                                   byte == (csv->escape == CSV_NO_BYTE ? '\\' : csv->escape) ||
                                   (byte == '#' && csv->allow_comments);
}

static bool check_type(Arena *arena, const Field *column, Error *err) {
    bool fits = column->type.id != TYPE_MAP;
    for (size_t i = 0; i < column->type.field_count; i++)
        fits = fits && !type_is_nested(column->type.fields[i].type);
    if (fits)
        return true;
    error_set(err, (Span){0}, "column \"%.*s\": the csv format cannot hold %s",
              STR_ARG(column->name), type_name(arena, column->type));
    return WITH_HINT(err,
                     "It takes an ARRAY or a ROW of simple values. The json format takes all.");
}

static bool csv_prepare(Codec *codec, Arena *arena, const Settings *options, Error *err) {
    CsvCodec *csv = (CsvCodec *)codec;
    TRY(prepare_characters(csv, arena, options, err));
    prepare_quoting(csv);
    codec->plain_decimals = !csv->scientific;
    if (csv->skip_lines > 0) // The first rows of each file would not be read back.
        codec->read_only_option = "csv.skip-lines";

    bool all_text = true;
    for (size_t i = 0; i < codec->schema.count; i++) {
        Type type = codec->schema.items[i].type;
        TRY(check_type(arena, &codec->schema.items[i], err));
        all_text = all_text && (type_physical(type) == PHYSICAL_STR || type.id == TYPE_ARRAY);
    }
    csv->empty_row_is_data =
        all_text || codec->ignore_errors || (csv->null_literal.data && !csv->null_literal.len);
    return true;
}

const Format csv_format = {
    .name = "csv",
    .doc = "Delimited text, a row to a record.",
    .options = csv_options,
    .size = sizeof(CsvCodec),
    .changelog = CHANGELOG_APPEND,
    .return_ends_line = true,
    .charset_option = "csv.charset",
    .prepare = csv_prepare,
    .read_preamble = csv_read_preamble,
    .begin = csv_begin,
    .split = csv_split,
    .convert = csv_convert,
    .write_preamble = csv_write_preamble,
    .encode = csv_encode,
};
