#include "connectors/cdc/source_state.h"

#include <inttypes.h>

#include "runtime/state_version.h"

enum { STATE_VERSION = 1 };

void source_state_encode(Buffer *out, const SourceState *state) {
    buffer_append_varint(out, STATE_VERSION);
    log_position_encode(out, &state->position);
    buffer_append_varint(out, (uint64_t)state->bound);
    buffer_append_sized(out, state->history);
    buffer_append_sized(out, state->prepared);
    buffer_append_varint(out, state->resnapshot_request);
    buffer_append_varint(out, state->unread.count);
    for (size_t i = 0; i < state->unread.count; i++) {
        const TableProgress *progress = &state->unread.items[i];
        table_name_encode(out, progress->table);
        buffer_append_sized(out, progress->frontier);
        buffer_append_sized(out, progress->signature);
        buffer_append_varint(out, progress->rows);
        buffer_append_varint(out, progress->ranges);
        buffer_append_varint(out, progress->repeats | (unsigned)progress->needs_sweep << 1);
    }
}

static bool decode_progress(ByteReader *reader, TableProgress *progress, Error *err) {
    TRY(table_name_decode(reader, &progress->table, err));
    TRY(byte_reader_sized(reader, &progress->frontier, err));
    TRY(byte_reader_sized(reader, &progress->signature, err));
    TRY(byte_reader_varint(reader, &progress->rows, err));
    TRY(byte_reader_varint(reader, &progress->ranges, err));
    uint64_t flags;
    TRY(byte_reader_varint(reader, &flags, err));
    progress->repeats = flags & 1;
    progress->needs_sweep = flags & 2;
    return true;
}

bool source_state_decode(Arena *arena, ByteReader *reader, SourceState *state, Error *err) {
    *state = (SourceState){0};
    uint64_t bound, count;
    TRY(state_version_check(reader, STATE_VERSION, err));
    TRY(log_position_decode(reader, &state->position, err));
    TRY(byte_reader_varint(reader, &bound, err));
    state->bound = (LogMark)bound;
    TRY(byte_reader_sized(reader, &state->history, err));
    TRY(byte_reader_sized(reader, &state->prepared, err));
    TRY(byte_reader_varint(reader, &state->resnapshot_request, err));
    TRY(byte_reader_varint(reader, &count, err));
    for (uint64_t i = 0; i < count; i++) {
        TableProgress progress;
        TRY(decode_progress(reader, &progress, err));
        ARRAY_PUSH(arena, &state->unread, progress);
    }
    return true;
}

bool cdc_state_describe(Str bytes, Buffer *out, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    SourceState state;
    TRY(source_state_decode(arena, &(ByteReader){bytes, 0}, &state, err));
    if (state.position.file.len || state.position.has_gtids) {
        buffer_append_text(out, "position: ");
        log_position_format(out, &state.position);
        buffer_append_char(out, '\n');
    }
    for (size_t i = 0; i < state.unread.count; i++)
        buffer_printf(out, "snapshot of " TABLE_FORMAT ": unfinished, after %" PRIu64 " rows\n",
                      TABLE_ARG(state.unread.items[i].table), state.unread.items[i].rows);
    return true;
}

static bool is_start_option(Str key) {
    return str_starts_with(key, STR("scan.startup.")) || str_is(key, "debezium.snapshot.mode");
}

bool cdc_state_hand_over(const Node *node, ByteReader *reader, Arena *arena, Settings *options,
                         Error *err) {
    SourceState state;
    TRY(source_state_decode(arena, reader, &state, err));
    const LogPosition *position = &state.position;
    const char *obstacle = NULL;
    if (state.unread.count > 0)
        obstacle = "its snapshot is not complete";
    else if (state.prepared.len > 0)
        obstacle = "an XA transaction is prepared but not committed";
    else if (position->file.len == 0 || position->skip_events || position->skip_rows ||
             position->skip_before_ms)
        obstacle = "it has not reached its start position";
    if (obstacle) {
        error_set(err, (Span){0}, "%s", obstacle);
        return WITH_HINT(err, "Run the job here a while longer.");
    }

    Settings changed = {0};
    for (size_t i = 0; i < options->count; i++)
        if (!is_start_option(options->items[i].key))
            ARRAY_PUSH(arena, &changed, options->items[i]);
    ARRAY_PUSH(arena, &changed, (Setting){STR("scan.startup.mode"), STR("specific-offset")});
    ARRAY_PUSH(arena, &changed,
               (Setting){STR("scan.startup.specific-offset.file"), position->file});
    ARRAY_PUSH(arena, &changed,
               (Setting){STR("scan.startup.specific-offset.pos"),
                         str_format(arena, "%" PRIu64, position->offset)});
    // Flink CDC reads MySQL's GTIDs, which have colons, but not MariaDB's.
    if (position->gtids.len > 0 && memchr(position->gtids.data, ':', position->gtids.len))
        ARRAY_PUSH(arena, &changed,
                   (Setting){STR("scan.startup.specific-offset.gtid-set"), position->gtids});
    *options = changed;
    return true;
}
