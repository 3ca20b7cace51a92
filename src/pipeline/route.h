// route.h: which target tables a source table goes to.
#pragma once

#include "base/values/table_pattern.h"
#include "vector/table_version.h"

typedef struct {
    Str namespace;
    Str name;
} TargetName;

typedef ARRAY(TargetName) TargetNames;

typedef struct {
    TablePatterns sources;
    TargetName target;
    Str symbol; // In `target`, it stands for the source's name. If empty, $1, $2 are its groups.
} Route;

typedef enum { ROUTE_ALL_MATCH, ROUTE_FIRST_MATCH } RouteMode;

typedef struct {
    ARRAY(Route) list;
    RouteMode mode;
} Routes;

// Sets `target` from a `sink-table`, once `sources` and `symbol` are set.
MUST_USE bool route_parse_target(Arena *arena, Route *route, Str text, Error *err);

// Each target once. A table that no route matches keeps its own name.
MUST_USE bool routes_follow(Arena *arena, const Routes *routes, const TableVersion *source,
                            TargetNames *out, Error *err);
