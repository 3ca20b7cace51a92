// config.h: what planning makes of a CDC table's options.
#pragma once

#include "base/values/regex.h"
#include "connectors/mysql_client/value.h"

typedef enum {
    STARTUP_INITIAL,
    STARTUP_LATEST,
    STARTUP_EARLIEST,
    STARTUP_SNAPSHOT,
    STARTUP_SPECIFIC,
    STARTUP_TIMESTAMP,
} StartupMode;

typedef enum { BOUND_NONE, BOUND_LATEST } BoundMode;
typedef enum { FAULT_FAIL, FAULT_WARN, FAULT_SKIP, FAULT_IGNORE } FaultMode;

typedef enum {
    METADATA_DATABASE,
    METADATA_TABLE,
    METADATA_TIME,
    METADATA_ROW_KIND,
    METADATA_OP_TYPE,
    METADATA_QUERY,
} MetadataKey;

typedef struct {
    MysqlConfig mysql;
    int64_t connect_retries;
    int64_t pool_size;
    int64_t first_server_id;
    int64_t last_server_id;
    bool server_id_given;
    int64_t heartbeat_ms;
    int64_t network_timeout_ms;

    Str database_pattern;
    Str table_pattern;
    const Regex *tables; // Matches database.table.
    bool adds_tables;
    bool follows_shadows;

    StartupMode startup;
    BoundMode bound;
    Str start_file;
    int64_t start_offset;
    Str start_gtids;
    int64_t start_time_ms;
    int64_t skip_events;
    int64_t skip_rows;
    bool tolerates_holes;

    bool chunked;
    int64_t chunk_rows;
    Str chunk_column;

    size_t physical_columns; // In a projection, the MetadataKeys come after these.
    MysqlReading reading;
    bool zone_given;
    bool append_only;
    unsigned skipped_kinds; // A bit for each RowKind.
    int64_t rate_limit;     // 0 is none.
    FaultMode on_bad_event;
    FaultMode on_bad_schema;
} CdcConfig;
