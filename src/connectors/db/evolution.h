// evolution.h: creates and alters a pipeline's tables. What to do is decided from the table as the
// database has it, so a change that was made before a crash, or by hand, counts as applied.
#pragma once

#include "connectors/db/sink.h"

// Where the version's rows go, with its own types.
MUST_USE bool db_declare_version(Arena *arena, const DbSinkConfig *config,
                                 const TableVersion *version, DbDeclaration *out, Error *err);

// These two foresee a failure, before the change is logged and can no longer be called off. The
// first needs no database; the second is for a table that has had all earlier changes.
MUST_USE bool db_change_validate(const DbSinkConfig *config, const SchemaChange *change,
                                 Error *err);
MUST_USE bool db_change_rehearse(Operator *sink, DbConnection *connection,
                                 const SchemaChange *change, Error *err);

// Outside any transaction, with retries.
MUST_USE bool db_change_apply(Operator *sink, DbConnection *connection, const SchemaChange *change,
                              Error *err);
