// catalog.h: a session's catalogs, databases, tables, views and declared functions, in memory,
// and if wanted in a file as well. It starts with default_catalog.default_database.
#pragma once

#include "catalog/table.h"
#include "sql/source_text.h"

Catalog *catalog_new(const Variables *variables); // They are for reaching live catalogs.
void catalog_free(Catalog **catalog);

// Takes on the definitions in a catalog file, and adds their text to `texts`.
MUST_USE bool catalog_load(Catalog *catalog, const char *path, SourceTexts *texts, Error *err);
// Whether what is created and dropped from now on goes to that file. While it does not, a CREATE
// takes the place of a stored definition, so that a script means the same whatever is stored.
void catalog_store_changes(Catalog *catalog, bool stores);

// CREATE TABLE and CREATE VIEW take two steps, so that the planner can check the table between
// them. The first leaves *out NULL if IF NOT EXISTS finds the name taken. `arena` must be the one
// that holds the statement; adding the table makes the catalog keep it alive.
MUST_USE bool catalog_build_table(const Catalog *catalog, Arena *arena, const Statement *create,
                                  const CatalogTable **out, Error *err);
MUST_USE bool catalog_add_table(Catalog *catalog, Arena *arena, const CatalogTable *table,
                                Error *err);
// Lets a table that is not added yet be found, in place of any other of its name.
void catalog_stage_table(Catalog *catalog, const CatalogTable *table);
void catalog_unstage_tables(Catalog *catalog);

// Runs any other CREATE, a DROP or a USE.
MUST_USE bool catalog_execute(Catalog *catalog, const Statement *statement, Error *err);

// The names that a STATEMENT_SHOW asks for, filtered and sorted. Of functions, it knows only those
// that CREATE FUNCTION declared.
MUST_USE bool catalog_list(const Catalog *catalog, Arena *arena, const Statement *show,
                           StrList *out, Error *err);

// The text of a STATEMENT_SHOW_CREATE, with secrets masked.
MUST_USE bool catalog_show_create(const Catalog *catalog, const Statement *show, Buffer *out,
                                  Error *err);

// Refuses a QUERY, INSERT or CREATE that calls a function declared by CREATE FUNCTION, since that
// needs a JVM. Call it before planning.
MUST_USE bool catalog_refuse_declared_functions(const Catalog *catalog, const Statement *statement,
                                                Error *err);
