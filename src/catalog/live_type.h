// live_type.h: what differs between the types of live catalog.
#pragma once

#include "catalog/live.h"
#include "connectors/db/driver.h"

struct LiveType {
    const char *name;
    const Option *own_options;     // Its tables do not get these.
    const char *const *login_keys; // The first is the address, which is required. Ends with NULL.
    const char *default_database_key;
    const char *table_key;
    Setting (*name_database)(Arena *arena, Setting address, Str database);
    MUST_USE bool (*locate)(const TableUse *use, DbDeclaration *out, Error *err);
};

// `wanted` is a table or a database below a live catalog.
MUST_USE bool live_place_of(const Catalog *catalog, Arena *arena, const Entry *wanted, Span span,
                            LivePlace *out, Error *err);
void live_place_move(Arena *arena, LivePlace *place, Str database);
bool live_place_has_schemas(const LivePlace *place); // Its server is PostgreSQL, or like it.
bool live_place_is_file(const LivePlace *place);
