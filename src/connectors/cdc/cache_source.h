// cache_source.h: the CDC source as the keeper of a lookup table's cache. It reads the table, then
// its changes, and can say when it has caught up with the server.
#pragma once

#include "connectors/mysql_client/config.h"
#include "runtime/connector.h"

// For the table of that literal name, in the server's default database. None of the use's options
// count, since those of a source are meant for its use as one.
MUST_USE bool cdc_plan_cache_source(const TableUse *use, const MysqlConfig *server, Str table,
                                    const LookupChanges **out, Error *err);
