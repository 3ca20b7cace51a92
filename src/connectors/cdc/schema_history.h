// schema_history.h: what each table looks like at the log reader's position. It starts from the
// server's definitions and follows the DDL in the log. Where that fails, it asks the server again.
#pragma once

#include "connectors/cdc/ddl.h"
#include "connectors/cdc/log_layout.h"

typedef struct {
    TableSchema *schema;
    // The server gave the definition at this mark, so it includes all DDL up to there. 0 once the
    // reader is past it.
    LogMark since;
    bool in_snapshot;  // So rows up to that mark matter only if they fit the definition.
    bool was_used;     // Rows before that mark have been decoded by it.
    LogLayout *layout; // The last one made for it.
} TrackedTable;

typedef struct SchemaHistory SchemaHistory;

// It asks through the session, which must have been connected once.
SchemaHistory *schema_history_new(CdcSession *session);
void schema_history_free(SchemaHistory **history);
void schema_history_encode(Buffer *out, const SchemaHistory *history);
MUST_USE bool schema_history_decode(SchemaHistory *history, ByteReader *reader, Error *err);
bool schema_history_take_changed(SchemaHistory *history); // Since the last call.

TrackedTable *schema_history_find(SchemaHistory *history, TableName name); // NULL if unknown.
// Takes the server's definition. *out is NULL if it has no such table.
MUST_USE bool schema_history_learn(SchemaHistory *history, TableName name, TrackedTable **out,
                                   Error *err);
void schema_history_forget_uncaptured(SchemaHistory *history);
// The reader has come this far. INT64_MAX voids the marks, for they were another server's.
void schema_history_advance(SchemaHistory *history, LogMark mark);

// Follows a statement that was committed at `mark`, and adds the captured tables that it touched.
MUST_USE bool schema_history_follow(SchemaHistory *history, const DdlStatement *statement,
                                    LogMark mark, Arena *arena, TableNames *touched, Error *err);
