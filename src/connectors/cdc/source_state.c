#include "connectors/cdc/source_state.h"

#include "runtime/state_version.h"

enum { STATE_VERSION = 1 };

void source_state_encode(Buffer *out, const SourceState *state) {
    buffer_append_varint(out, STATE_VERSION);
    log_position_encode(out, &state->position);
    buffer_append_varint(out, (uint64_t)state->bound);
    buffer_append_sized(out, state->history);
    buffer_append_sized(out, state->prepared);
    buffer_append_sized(out, state->frontier);
    buffer_append_sized(out, state->signature);
    buffer_append_varint(out, state->unread.count);
    for (size_t i = 0; i < state->unread.count; i++)
        table_name_encode(out, state->unread.items[i]);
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
    TRY(byte_reader_sized(reader, &state->frontier, err));
    TRY(byte_reader_sized(reader, &state->signature, err));
    TRY(byte_reader_varint(reader, &count, err));
    for (uint64_t i = 0; i < count; i++) {
        TableName name;
        TRY(table_name_decode(reader, &name, err));
        ARRAY_PUSH(arena, &state->unread, name);
    }
    return true;
}
