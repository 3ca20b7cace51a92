// state_version.h: an operator's state starts with the version of its layout, as a varint.
#pragma once

#include <inttypes.h>

#include "base/byte_reader.h"

// For a state that has had only one layout so far.
MUST_USE static inline bool state_version_check(ByteReader *state, uint64_t known, Error *err) {
    uint64_t version;
    TRY(byte_reader_varint(state, &version, err));
    if (version == known)
        return true;
    error_set(err, (Span){0}, "its state has version %" PRIu64 ", and this release reads %" PRIu64,
              version, known);
    return WITH_HINT(err, "Use the release that wrote it, or a later one.");
}
