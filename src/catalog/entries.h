// entries.h: the catalog's contents, as one flat list of named objects.
#pragma once

#include "catalog/table.h"

typedef struct LiveType LiveType;

typedef struct {
    ObjectKind object;
    Namespace home; // As much of it as lies above the object: nothing for a catalog.
    Str name;
    bool temporary;
    bool stored;               // In the catalog file.
    const CatalogTable *table; // TABLE, VIEW
    Str text;                  // A CATALOG's default database; a FUNCTION's class.
    Settings options;          // CATALOG: as written.
    const LiveType *live;      // CATALOG: set if its contents are those of a database server.
} Entry;

struct Catalog {
    Arena *arena; // Also keeps the statements that the tables point into.
    ARRAY(Entry) entries;
    Namespace current;
    const Variables *variables;
    const char *path; // Of the catalog file; NULL if there is none.
    bool stores_changes;
    ARRAY(const CatalogTable *) staged;
};

// The entry that a name stands for, seen from `current`, whether or not it exists.
MUST_USE bool entry_named(Namespace current, ObjectKind object, const AstNames *name, Entry *out,
                          Error *err);
Entry entry_of(const CatalogTable *table);
ObjectKind entry_family(const Entry *entry); // A view counts as a table.
// Whether the two have one home and compete for names, as a table and a view do.
bool entry_is_sibling(const Entry *a, const Entry *b);
// The sibling that has `wanted`'s name and is as temporary as it is, or NULL.
const Entry *entry_find(const Catalog *catalog, const Entry *wanted);

// Fails unless the catalog and database above the entry exist.
MUST_USE bool entry_check_home(const Catalog *catalog, const Entry *entry, Span span, Error *err);
// Names the first part of the entry's path that is missing, with a suggestion.
void entry_report_missing(const Catalog *catalog, const Entry *wanted, Span span, Error *err);
#define FAIL_MISSING(...) (entry_report_missing(__VA_ARGS__), false)
