// config.h: what planning makes of a CDC table's options.
#pragma once

#include "base/values/table_pattern.h"
#include "connectors/mysql_client/value.h"

typedef enum {
    STARTUP_INITIAL,
    STARTUP_LATEST,
    STARTUP_EARLIEST,
    STARTUP_SNAPSHOT,
    STARTUP_SPECIFIC,
    STARTUP_TIMESTAMP,
} StartupMode;

typedef enum { PURGED_FAIL, PURGED_RESNAPSHOT } PurgedMode;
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
    bool given;
    bool on;
} PolardbxSwitch;

typedef struct {
    bool enabled;
    StrList included; // Each a database.table.
    StrList excluded;
    PolardbxSwitch ignores_archiving;
    PolardbxSwitch ignores_queries;
} PolardbxConfig;

typedef struct {
    bool enabled;
    Str endpoint; // With its scheme.
    Str region;
    Str key_id;
    Str key_secret;
    Str instance;
    Str primary; // Empty if the API is to be asked.
    int64_t download_timeout_ms;
} RdsConfig;

enum { HEARTBEAT_OF_SERVER = -1 };

typedef struct {
    TablePatterns tables;
    Str column;
} ChunkColumn;

// What only a pipeline's source has, whose tables bring their own columns.
typedef struct {
    TablePatterns included;
    TablePatterns excluded;
    Str patterns; // Of `included`, as written.
    ARRAY(ChunkColumn) chunk_columns;
    bool adds_created_tables;
    bool reports_changes;
    bool keeps_comments;
    bool tinyint1_is_boolean;
    bool adds_time; // Its batches end with this column:
} CdcPipeline;

#define PIPELINE_TIME_FIELD ((Field){STR("op_ts"), type_not_null(type_of(TYPE_BIGINT))})

typedef struct {
    MysqlConfig mysql;
    PolardbxConfig polardbx;
    RdsConfig rds;
    int64_t connect_retries;
    int64_t pool_size;
    int64_t first_server_id;
    int64_t last_server_id;
    bool server_id_given;
    int64_t heartbeat_ms; // Or HEARTBEAT_OF_SERVER.
    int64_t network_timeout_ms;

    Str database_pattern;
    Str table_pattern;
    const Regex *tables;         // Matches database.table.
    const CdcPipeline *pipeline; // If it is set, its patterns count instead.
    bool adds_tables;
    bool follows_shadows;
    bool feeds_cache; // See cache_source.h. It is not one of the job's sources.

    StartupMode startup;
    BoundMode bound;
    Str start_file;
    int64_t start_offset;
    Str start_gtids;
    int64_t start_time_ms;
    int64_t skip_events;
    int64_t skip_rows;
    bool tolerates_holes;
    PurgedMode on_purged;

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
