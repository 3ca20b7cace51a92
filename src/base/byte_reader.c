#include "base/byte_reader.h"

bool byte_reader_varint(ByteReader *reader, uint64_t *out, Error *err) {
    if (byte_reader_left(reader) > 0 && (unsigned char)reader->input.data[reader->offset] < 0x80) {
        *out = (unsigned char)reader->input.data[reader->offset++];
        return true;
    }
    *out = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte;
        TRY(byte_reader_le(reader, 1, &byte, err));
        *out |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return FAIL(err, "overlong integer before offset %zu", reader->offset);
}

bool byte_reader_sized(ByteReader *reader, Str *out, Error *err) {
    uint64_t len;
    TRY(byte_reader_varint(reader, &len, err));
    return byte_reader_take(reader, len, out, err);
}
