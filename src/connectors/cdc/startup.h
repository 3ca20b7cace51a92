// startup.h: what a source settles with the server before it reads: that the server logs what is
// needed, and where in the log the job starts. The session is connected, and no call retries.
#pragma once

#include "connectors/cdc/table_schema.h"

MUST_USE bool startup_check_time_zone(CdcSession *session, Error *err);

// A server variable, and the value that reading changes needs.
typedef struct {
    const char *name;
    const char *wanted;
    bool needs_restart;
} LoggingNeed;

extern const LoggingNeed logging_needs[]; // Ends with a zeroed one.

MUST_USE bool startup_check_need(CdcSession *session, const LoggingNeed *need, Error *err);
MUST_USE bool startup_check_replica(CdcSession *session, Error *err);
MUST_USE bool startup_check_logging(CdcSession *session, Error *err); // All of those.
// Fails if its changes are left out of the log, and warns if some may be.
MUST_USE bool startup_check_table(CdcSession *session, TableName table, Error *err);

// Where the startup mode says. For a snapshot, pass the result to the next function.
MUST_USE bool startup_find_position(CdcSession *session, Arena *arena, LogPosition *out,
                                    Error *err);
// Makes sure that queries from now on see all that was logged before `position`. Where the server
// cannot tell, *replay_from gets a file, and the earlier place from which they do.
MUST_USE bool startup_find_replay(CdcSession *session, Arena *arena, const LogPosition *position,
                                  LogPosition *replay_from, Error *err);
