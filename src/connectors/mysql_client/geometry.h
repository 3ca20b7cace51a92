// geometry.h: a spatial value, stored as an SRID and well-known binary, as Flink CDC's JSON.
#pragma once

#include "base/buffer.h"

// {"coordinates":[2,7],"type":"Point","srid":0}
MUST_USE bool mysql_geometry_format(Buffer *out, Str stored, Error *err);
