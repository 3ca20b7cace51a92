// table.h: a table or a view as it was declared. It is immutable, and lives as long as its catalog
// does, even when dropped, since a running job may point into it.
#pragma once

#include "sql/statement.h"

typedef struct {
    Str catalog;
    Str database;
} Namespace;

typedef struct {
    Namespace home;
    AstName name;
    bool temporary;
    Str comment;

    TableColumns columns; // Those of the primary key are NOT NULL.
    AstNames primary_key; // These two name physical columns.
    AstNames partition_keys;
    AstName watermark_column;
    const AstExpr *watermark; // NULL if there is none.
    Str watermark_text;
    Settings options;        // As written.
    bool is_live;            // A live catalog made it up, and has replaced its variables.
    Settings source_options; // They override `options` when it is read as a source.

    const AstQuery *query; // Set for a view, which has only this and the next three.
    Str query_text;
    AstNames column_aliases;
    Namespace query_namespace; // What was current when it was created.
} CatalogTable;

typedef struct Catalog Catalog;

Namespace catalog_current(const Catalog *catalog);
// Resolves a name of one to three parts from `current`. A temporary table hides a permanent one.
MUST_USE bool catalog_find_table(const Catalog *catalog, Namespace current, const AstNames *name,
                                 const CatalogTable **out, Error *err);

// The values of ${name} in options.
typedef struct {
    Settings given;       // From --var. The environment is searched after them.
    bool allow_undefined; // Gives a notice and marks the setting unresolved, instead of failing.
} Variables;

// The options for one use of a table: overridden by those of a hint, with older spellings
// translated and variables replaced.
MUST_USE bool table_resolve_options(Arena *arena, const CatalogTable *table, bool as_source,
                                    const Settings *hinted, const Variables *variables,
                                    Settings *out, Error *err);

// Replaces each ${name} and ${secret_values.name} in the setting's value.
MUST_USE bool variables_expand(Arena *arena, const Variables *variables, Setting *setting,
                               Error *err);
