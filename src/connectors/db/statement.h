// statement.h: the pieces of SQL that the databases spell alike.
#pragma once

#include "connectors/db/driver.h"

void db_sql_table_name(Buffer *sql, char quote, Str namespace, Str name);
void db_sql_column_list(Buffer *sql, const DbBinding *binding, const ColumnList *columns); // (a, b)
// SELECT, and each column of the table with a comma after it. The caller adds what it computes,
// which is at least one value, so that no list is empty.
void db_sql_select(Buffer *sql, const DbBinding *binding);
void db_sql_and(Buffer *sql, Str condition); // Unless it is empty.

// Adds to a column's definition.
typedef void (*DbColumnSuffix)(Buffer *sql, const DbDeclaration *declared, size_t column);

void db_sql_column_name(Buffer *sql, const DbDeclaration *declared, size_t column);
// Its name and type, without NOT NULL.
void db_sql_column_definition(Buffer *sql, const DbDeclaration *declared, size_t column);
void db_sql_primary_key(Buffer *sql, const DbDeclaration *declared);
// Up to the parenthesis that ends the columns. `suffix` may be NULL.
void db_sql_create_table(Buffer *sql, const DbDeclaration *declared, DbColumnSuffix suffix);
// The whole statement, except to alter a column or the key: for those, only ALTER TABLE name.
void db_sql_alter_table(Buffer *sql, const DbAlteration *step);

// For PostgreSQL and SQLite: what stands before the rows of an INSERT, and what after.
void db_sql_insert_into(Buffer *sql, const DbWrite *write);
void db_sql_on_conflict(Buffer *sql, const DbWrite *write);
