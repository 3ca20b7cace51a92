#include "formats/decoder.h"

#include "base/values/encoding.h"
#include "formats/scalar_reader.h"

enum { CELLS_AT_A_TIME = 1024 }; // They and their text stay in the nearest caches.

void block_pad(char *end) {
    memset(end, 0, BLOCK_PADDING);
    *end = '\n';
}

static const Field *codec_column(const Codec *codec, size_t column) {
    return column < codec->schema.count ? &codec->schema.items[column]
                                        : &codec->metadata.items[column - codec->schema.count];
}

const Projection *projection_new(Arena *arena, const Codec *codec, ColumnList columns) {
    size_t count = codec->schema.count + codec->metadata.count;
    uint32_t *slots = ARENA_ARRAY(arena, uint32_t, count);
    Projection *projection = ARENA_NEW(arena, Projection);
    *projection = (Projection){.codec = codec, .columns = columns, .slots = slots};
    for (size_t column = 0; column < count; column++)
        slots[column] = (uint32_t)columns.count;
    for (size_t slot = 0; slot < columns.count; slot++) {
        slots[columns.items[slot]] = (uint32_t)slot;
        ARRAY_PUSH(arena, &projection->schema, *codec_column(codec, columns.items[slot]));
    }
    return projection;
}

static bool ends_line(const Format *format, const char *at) {
    return *at == '\n' || (*at == '\r' && format->return_ends_line && at[1] != '\n');
}

TextPlace text_place(const Format *format, Str text, size_t offset) {
    TextPlace place = {0};
    size_t line_start = 0;
    for (size_t at = 0; at < offset; at++) {
        // A return just before the padding's line feed ends a line of its own.
        if (ends_line(format, text.data + at) || (at + 1 == text.len && text.data[at] == '\r')) {
            place.line++;
            line_start = at + 1;
        }
    }
    place.column = utf8_length(str_slice(text, line_start, offset));
    return place;
}

// The problem to fill in, or NULL if it already tells of an earlier one.
static Problem *claim(Decoder *decoder, Problem *problem, const char *at) {
    size_t offset = MIN((size_t)(at - decoder->text), decoder->end);
    if (problem->found && problem->offset <= offset)
        return NULL;
    problem->found = true;
    problem->offset = offset;
    return problem;
}

static Problem *claim_failure(Decoder *decoder, const char *at) {
    Decoded *out = decoder->out;
    Problem *problem = decoder->codec->ignore_errors ? &out->first_tolerated : &out->failure;
    decoder->latest = claim(decoder, problem, at);
    return decoder->latest;
}

bool decoder_fail(Decoder *decoder, const char *at, const char *format, ...) {
    if (!claim_failure(decoder, at))
        return false;
    CLEANUP(buffer_free) Buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    return FAIL(&decoder->latest->error, "%s", buffer_c_string(&message));
}

bool decoder_hint(Decoder *decoder, const char *format, ...) {
    if (!decoder->latest)
        return false;
    CLEANUP(buffer_free) Buffer hint = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&hint, format, arguments);
    va_end(arguments);
    return WITH_HINT(&decoder->latest->error, "%s", buffer_c_string(&hint));
}

static Str column_name(const Decoder *decoder) {
    return codec_column(decoder->codec, decoder->column)->name;
}

bool decoder_reject(Decoder *decoder, const char *at, Str value, Type type) {
    if (!claim_failure(decoder, at))
        return false;
    return FAIL(&decoder->latest->error, "column \"%.*s\": cannot read \"%s\" as %s",
                STR_ARG(column_name(decoder)), str_excerpt(decoder->scratch, value).data,
                type_name(decoder->scratch, type));
}

void decoder_overflow(Decoder *decoder, Vector *vector, size_t row, const char *at, Str value) {
    vector_set_null(vector, row);
    decoder->out->nulled_fields++;
    Problem *problem = claim(decoder, &decoder->out->first_tolerated, at);
    if (problem)
        error_set(&problem->error, (Span){0}, "column \"%.*s\": %s does not fit %s",
                  STR_ARG(column_name(decoder)), str_excerpt(decoder->scratch, value).data,
                  type_name(decoder->scratch, vector->type));
}

static void set_null(Vector *vector, size_t row) {
    vector_set_null(vector, row);
    if (vector->type.id == TYPE_ROW)
        for (size_t i = 0; i < vector->type.field_count; i++)
            set_null(&vector->children[i], row);
}

bool decoder_convert(Decoder *decoder, Vector *vector, size_t row, Cell cell) {
    const Codec *codec = decoder->codec;
    if (cell.kind == CELL_MISSING && codec->require_fields)
        return decoder_fail(decoder, cell.data, "column \"%.*s\": the field is missing",
                            STR_ARG(column_name(decoder)));
    if (cell.kind != CELL_MISSING && cell.kind != CELL_NULL) {
        if (codec->format->convert(decoder, vector, row, cell))
            return true;
        TRY(codec->ignore_errors);
        decoder->out->nulled_fields++;
    }
    set_null(vector, row);
    return true;
}

static void convert_column(Decoder *decoder, size_t slot) {
    Batch *batch = decoder->out->batch;
    decoder->column = decoder->projection->columns.items[slot];
    CellRun run = {
        .vector = &batch->columns[slot],
        .row = batch->rows,
        .end_row = batch->rows + decoder->pending,
        .cell = decoder->cells + slot,
        .stride = decoder->width,
    };
    for (;; run.row++, run.cell += run.stride) {
        scalar_read_plain(decoder, &run);
        if (run.row == run.end_row || !decoder_convert(decoder, run.vector, run.row, *run.cell))
            return;
    }
}

static void convert_pending(Decoder *decoder) {
    Batch *batch = decoder->out->batch;
    for (size_t slot = 0; slot < batch->column_count; slot++)
        convert_column(decoder, slot);
    batch->rows += decoder->pending;
    decoder->pending = 0;
    decoder->room = MIN(decoder->cell_rows, batch->capacity - batch->rows);
}

void decoder_make_room(Decoder *decoder) {
    Batch *batch = decoder->out->batch;
    if (decoder->pending == decoder->cell_rows) {
        decoder->cell_rows = MAX(decoder->cell_rows * 2, CELLS_AT_A_TIME / decoder->width + 2);
        decoder->cells =
            memory_resize(decoder->cells, decoder->cell_rows * decoder->width * sizeof(Cell));
    }
    if (batch->rows + decoder->pending == batch->capacity)
        batch_reserve(batch, batch->capacity * 2);
    decoder->room = MIN(decoder->cell_rows, batch->capacity - batch->rows);
}

static size_t after_line(const Decoder *decoder, size_t position) {
    while (position < decoder->end && !ends_line(decoder->codec->format, decoder->text + position))
        position++;
    return position + 1;
}

bool record_refuse_length(Error *err) {
    error_set(err, (Span){0}, "a record is longer than the limit of %d MiB",
              MAX_RECORD_BYTES >> 20);
    return WITH_HINT(err, "Look for a quote or a bracket that is never closed, or for missing line "
                          "ends.");
}

static inline bool refuse_if_long(Decoder *decoder, size_t start, size_t end) {
    TRY(end - start > MAX_RECORD_BYTES + strlen("\r\n"));
    decoder->out->failure = (Problem){.found = true, .offset = start};
    return !record_refuse_length(&decoder->out->failure.error);
}

// False if decoding must stop.
static bool drop_record(Decoder *decoder, size_t rows_before) {
    decoder->pending = rows_before;
    decoder->out->skipped_records++;
    return decoder->codec->ignore_errors;
}

static void split_lines(Decoder *decoder) {
    Decoded *out = decoder->out;
    bool (*split)(Decoder *, size_t *) = decoder->codec->format->split;
    size_t rows_at_a_time = CELLS_AT_A_TIME / decoder->width + 1;
    size_t end = decoder->end;
    size_t position = 0;
    size_t lines = 0;
    for (; position < end; lines++) {
        size_t start = position;
        size_t rows_before = decoder->pending;
        if (!split(decoder, &position)) {
            if (!drop_record(decoder, rows_before))
                return;
            position = after_line(decoder, position);
        } else if (position > end && !decoder->last) {
            decoder->pending = rows_before;
            position = start;
            break;
        }
        if (refuse_if_long(decoder, start, position))
            return;
        if (decoder->pending >= rows_at_a_time) {
            convert_pending(decoder);
            if (out->failure.found)
                return;
        }
    }
    out->consumed = MIN(position, end);
    out->lines = decoder->multiline
                     ? text_place(decoder->codec->format, decoder->block->text, out->consumed).line
                     : lines;
}

static void reject_record(Decoder *decoder, size_t start, Str record) {
    Decoded *out = decoder->out;
    Arena *arena = decoder->block->arena;
    size_t fault = MIN(MAX(out->failure.offset, start) - start, record.len);
    TextPlace place = text_place(decoder->codec->format, record, fault);
    place.line += out->lines;
    while (str_ends_with(record, STR("\n")) || str_ends_with(record, STR("\r")))
        record.len--;
    Str reason = str_copy(arena, str_from(out->failure.error.message));
    ARRAY_PUSH(arena, &out->rejects, (Reject){record, reason, place});
    out->failure.found = false;
}

// Slower than split_lines, since it converts each record by itself to know whose a fault is.
static void split_setting_aside(Decoder *decoder) {
    const Format *format = decoder->codec->format;
    Decoded *out = decoder->out;
    ARRAY(uint32_t) kept = {0};
    for (size_t position = 0; position < decoder->end; out->consumed = position) {
        size_t start = position;
        size_t first_row = out->batch->rows;
        if (!format->split(decoder, &position)) {
            decoder->pending = 0;
            position = after_line(decoder, position);
        } else if (position > decoder->end && !decoder->last) {
            decoder->pending = 0;
            break;
        }
        if (refuse_if_long(decoder, start, position))
            return;
        convert_pending(decoder);
        position = MIN(position, decoder->end);
        Str record = str_slice(decoder->block->text, start, position);
        if (out->failure.found)
            reject_record(decoder, start, record);
        else
            for (size_t row = first_row; row < out->batch->rows; row++)
                ARRAY_PUSH(decoder->scratch, &kept, (uint32_t)row);
        out->lines += text_place(format, record, record.len).line;
    }
    CLEANUP(batch_free) Batch *all = out->batch;
    out->batch = batch_select(all, (Selection){kept.items, kept.count});
}

static void split_messages(Decoder *decoder) {
    const Block *block = decoder->block;
    decoder->last = true;
    for (size_t i = 0; i < block->message_count; i++) {
        size_t position = i ? block->message_ends[i - 1] + 1 : 0;
        size_t rows_before = decoder->pending;
        decoder->end = block->message_ends[i];
        bool is_absent = block->absent_messages && block->absent_messages[i];
        if (!is_absent && !decoder->codec->format->split(decoder, &position) &&
            !drop_record(decoder, rows_before))
            return;
        if (block->row_ends)
            block->row_ends[i] = (uint32_t)(decoder->out->batch->rows + decoder->pending);
        if (decoder->pending * decoder->width >= CELLS_AT_A_TIME)
            convert_pending(decoder);
    }
    decoder->out->consumed = block->text.len;
}

// Text in another encoding trips a parser in many ways, none of which tells the cause.
static void blame_encoding(const Decoder *decoder, Problem *problem) {
    const Format *format = decoder->codec->format;
    size_t start = problem->offset;
    while (start > 0 && !ends_line(format, decoder->text + start - 1))
        start--;
    Str line = str_slice(decoder->block->text, start, after_line(decoder, problem->offset) - 1);
    if (utf8_valid_prefix(line) == line.len && !memchr(line.data, 0, line.len))
        return;
    if (format->charset_option)
        error_hint(&problem->error,
                   "The line is not UTF-8 text. Name the file's encoding in '%s', such as "
                   "'WINDOWS-1252' or 'UTF-16'.",
                   format->charset_option);
    else
        error_hint(&problem->error, "The line is not UTF-8 text, which is the only encoding of "
                                    "JSON. Convert the file, as with `iconv -t UTF-8`.");
}

static void decode_by(void (*split)(Decoder *), const Projection *projection, const Block *block,
                      Decoded *out) {
    const Codec *codec = projection->codec;
    *out = (Decoded){.batch = batch_new(&projection->schema, MAX(block->expected_rows, 16))};
    arena_keep(out->batch->arena, block->arena);
    Decoder decoder = {
        .codec = codec,
        .projection = projection,
        .block = block,
        .text = block->text.data,
        .end = block->text.len,
        .last = block->last,
        .scratch = arena_new(),
        .width = projection->columns.count + 1,
        .out = out,
    };
    bool ascii;
    decoder.marks = marks_find(decoder.scratch, block->text, codec->marked, &ascii);
    decoder.valid_utf8 = ascii || utf8_valid_prefix(block->text) == block->text.len;
    if (codec->format->begin)
        codec->format->begin(&decoder);

    split(&decoder);
    // Also after a malformed record, since a bad value may precede it.
    if (decoder.pending > 0)
        convert_pending(&decoder);
    if (out->failure.found)
        blame_encoding(&decoder, &out->failure);

    free(decoder.cells);
    buffer_free(&decoder.unescaped);
    arena_free(&decoder.scratch);
}

void block_decode(const Projection *projection, const Block *block, Decoded *out) {
    decode_by(block->message_ends ? split_messages : split_lines, projection, block, out);
    if (out->failure.found && block->sets_aside) {
        batch_free(&out->batch);
        decode_by(split_setting_aside, projection, block, out);
    }
}
