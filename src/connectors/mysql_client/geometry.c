#include "connectors/mysql_client/geometry.h"

#include <inttypes.h>

#include "base/byte_reader.h"
#include "base/values/number.h"

enum { POINT = 1, LINE_STRING, POLYGON, COLLECTION = 7, MAX_DEPTH = 32 };

static bool read_type(ByteReader *reader, uint64_t *type, Error *err) {
    uint64_t little_endian;
    TRY(byte_reader_le(reader, 1, &little_endian, err));
    TRY(byte_reader_le(reader, 4, type, err));
    if (little_endian != 1 || *type < POINT || *type > COLLECTION)
        return FAIL(err, "unknown kind of geometry");
    return true;
}

static bool format_number(Buffer *out, ByteReader *reader, Error *err) {
    uint64_t bits;
    TRY(byte_reader_le(reader, 8, &bits, err));
    double number;
    memcpy(&number, &bits, sizeof number);
    double_format(out, number);
    if (str_ends_with(buffer_str(out), STR(".0")))
        out->len -= 2;
    return true;
}

static bool format_coordinates(Buffer *out, ByteReader *reader, uint64_t type, Error *err) {
    buffer_append_char(out, '[');
    uint64_t count = 2;
    if (type != POINT)
        TRY(byte_reader_le(reader, 4, &count, err));
    for (uint64_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_append_char(out, ',');
        if (type == POINT) {
            TRY(format_number(out, reader, err));
        } else if (type <= POLYGON) { // A line is points, and a polygon is lines.
            TRY(format_coordinates(out, reader, type - 1, err));
        } else {
            uint64_t part;
            TRY(read_type(reader, &part, err));
            TRY(format_coordinates(out, reader, type - POLYGON, err));
        }
    }
    buffer_append_char(out, ']');
    return true;
}

static bool format_members(Buffer *out, ByteReader *reader, int depth, Error *err);

static bool format_collection(Buffer *out, ByteReader *reader, int depth, Error *err) {
    if (depth == MAX_DEPTH)
        return FAIL(err, "geometry collections nest more than %d deep", MAX_DEPTH);
    uint64_t count;
    TRY(byte_reader_le(reader, 4, &count, err));
    buffer_append_char(out, '[');
    for (uint64_t i = 0; i < count; i++) {
        buffer_append_text(out, i > 0 ? ",{" : "{");
        TRY(format_members(out, reader, depth + 1, err));
        buffer_append_char(out, '}');
    }
    buffer_append_char(out, ']');
    return true;
}

static bool format_members(Buffer *out, ByteReader *reader, int depth, Error *err) {
    static const char *const names[] = {
        "Point",           "LineString",   "Polygon",           "MultiPoint",
        "MultiLineString", "MultiPolygon", "GeometryCollection"};
    uint64_t type;
    TRY(read_type(reader, &type, err));
    const char *name = names[type - POINT];
    if (depth > 0)
        buffer_printf(out, "\"type\":\"%s\",", name);
    if (type == COLLECTION) {
        buffer_append_text(out, "\"geometries\":");
        TRY(format_collection(out, reader, depth, err));
    } else {
        buffer_append_text(out, "\"coordinates\":");
        TRY(format_coordinates(out, reader, type, err));
    }
    if (depth == 0)
        buffer_printf(out, ",\"type\":\"%s\"", name);
    return true;
}

bool mysql_geometry_format(Buffer *out, Str stored, Error *err) {
    ByteReader reader = {stored, 0};
    uint64_t srid;
    TRY(byte_reader_le(&reader, 4, &srid, err));
    buffer_append_char(out, '{');
    TRY(format_members(out, &reader, 0, err));
    buffer_printf(out, ",\"srid\":%" PRIu64 "}", srid);
    return true;
}
