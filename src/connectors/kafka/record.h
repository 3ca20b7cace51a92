// record.h: a record that is to be written, and its form in an epoch log.
#pragma once

#include "base/buffer.h"
#include "base/byte_reader.h"

// It borrows its bytes. A key or a value whose `data` is NULL is absent, which is not being empty.
typedef struct {
    Str topic;
    bool to_first_partition; // Otherwise the key decides.
    int64_t timestamp_ms;    // 0 is the time of writing.
    Str key;
    Str value;
    Str headers; // From kafka_header_pack.
} KafkaRecord;

void kafka_record_pack(Buffer *out, const KafkaRecord *record);
MUST_USE bool kafka_record_unpack(ByteReader *reader, KafkaRecord *out, Error *err);

void kafka_header_pack(Buffer *out, Str name, Str value);
MUST_USE bool kafka_header_unpack(ByteReader *reader, Str *name, Str *value, Error *err);
