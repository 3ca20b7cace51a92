// live.h: catalogs that show a database server. Nothing of theirs is kept: each use connects and
// asks. A catalog's options, apart from its own few, are defaults for those of its tables.
#pragma once

#include "catalog/entries.h"

// Where a table or a database of a live catalog is, whether or not it exists.
typedef struct {
    const LiveType *type; // NULL if the name is not in a live catalog.
    Namespace home;
    Str name; // Empty for a database.
    Span span;

    // From the catalog's options, with their variables replaced.
    Settings options;
    Setting address;
    Str default_database;
    Str metadata_columns;
    bool tinyint1_is_number;
} LivePlace;

// `object` is OBJECT_TABLE or OBJECT_DATABASE. It does not connect.
MUST_USE bool live_place_find(const Catalog *catalog, Arena *arena, ObjectKind object,
                              const AstNames *name, LivePlace *out, Error *err);
// The name of its connector, and of its source and sink in a pipeline.
const char *live_place_type(const LivePlace *place);
// The schema or database that holds the table, which may be empty, and its name there.
void live_place_split(const LivePlace *place, Str *namespace, Str *name);
Settings live_place_options(Arena *arena, const LivePlace *place, const Option *const *known);
// A table that stands for it, with no columns yet.
CatalogTable *live_place_declare(Arena *arena, const LivePlace *place);

// These connect. If a variable has no value, which only `explain` allows, *exists stays as it is.
MUST_USE bool live_place_exists(const LivePlace *place, bool *exists, Error *err);
MUST_USE bool live_place_create_database(const LivePlace *place, Error *err); // Unless it exists.

// For `using.built-in-catalog`: adds the named catalog's address and login to the options of a
// pipeline's source or sink, unless they have their own.
MUST_USE bool catalog_lend_login(const Catalog *catalog, Arena *arena, const Setting *name,
                                 Str type, Settings *options, Error *err);

// For the rest of this folder.
MUST_USE bool live_catalog_define(const Setting *type, Entry *catalog, Error *err);
const Entry *live_catalog_above(const Catalog *catalog, const Entry *entry); // NULL if none is.
MUST_USE bool live_find_table(const Catalog *catalog, const Entry *wanted, Span span,
                              const CatalogTable **out, Error *err);
MUST_USE bool live_check_database(const Catalog *catalog, const Entry *wanted, Span span,
                                  Error *err);
// The siblings of `wanted`: databases, or tables.
MUST_USE bool live_list(const Catalog *catalog, const Entry *wanted, Arena *arena, StrList *out,
                        Error *err);
