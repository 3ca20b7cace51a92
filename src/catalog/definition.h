// definition.h: between a table and the CREATE statement that defines it.
#pragma once

#include "catalog/entries.h"

// Fills in the columns, keys, watermark and options. `like` is the table to copy from, or NULL.
MUST_USE bool table_define(Arena *arena, const Statement *create, const CatalogTable *like,
                           CatalogTable *table, Error *err);

typedef enum { SECRETS_MASKED, SECRETS_KEPT } Secrecy;

void entry_format_create(Buffer *out, const Entry *entry, Secrecy secrecy);
// What stands between its name and its options or query.
void table_format_columns(Buffer *out, const CatalogTable *table);
