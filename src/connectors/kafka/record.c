#include "connectors/kafka/record.h"

// A varint that is 0 for absent bytes, and otherwise one more than their length.
static void pack_optional(Buffer *out, Str bytes) {
    buffer_append_varint(out, bytes.data ? bytes.len + 1 : 0);
    if (bytes.data)
        buffer_append_str(out, bytes);
}

static bool unpack_optional(ByteReader *reader, Str *out, Error *err) {
    uint64_t size;
    *out = (Str){0};
    return byte_reader_varint(reader, &size, err) &&
           (size == 0 || byte_reader_take(reader, size - 1, out, err));
}

void kafka_record_pack(Buffer *out, const KafkaRecord *record) {
    buffer_append_sized(out, record->topic);
    buffer_append_varint(out, record->to_first_partition);
    buffer_append_varint(out, (uint64_t)record->timestamp_ms);
    pack_optional(out, record->key);
    pack_optional(out, record->value);
    buffer_append_sized(out, record->headers);
}

bool kafka_record_unpack(ByteReader *reader, KafkaRecord *out, Error *err) {
    uint64_t to_first;
    uint64_t timestamp_ms;
    TRY(byte_reader_sized(reader, &out->topic, err));
    TRY(byte_reader_varint(reader, &to_first, err));
    TRY(byte_reader_varint(reader, &timestamp_ms, err));
    out->to_first_partition = to_first != 0;
    out->timestamp_ms = (int64_t)timestamp_ms;
    return unpack_optional(reader, &out->key, err) && unpack_optional(reader, &out->value, err) &&
           byte_reader_sized(reader, &out->headers, err);
}

void kafka_header_pack(Buffer *out, Str name, Str value) {
    buffer_append_sized(out, name);
    pack_optional(out, value);
}

bool kafka_header_unpack(ByteReader *reader, Str *name, Str *value, Error *err) {
    return byte_reader_sized(reader, name, err) && unpack_optional(reader, value, err);
}
