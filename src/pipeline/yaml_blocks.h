// yaml_blocks.h: the keys of a job file, apart from those of its source and its sink.
#pragma once

#include "pipeline/evolution.h"
#include "pipeline/route.h"
#include "runtime/job_config.h"

typedef struct {
    Str type;
    Str name;
    Str catalog;
} EndBlock;

typedef struct {
    Str source_table;
    Str projection;
    Str filter;
    Str primary_keys;
    Str partition_keys;
    Str table_options;
    Str delimiter;
    unsigned converter;
} TransformBlock;

typedef struct {
    Str source_table;
    Str sink_table;
    Str symbol;
} RouteBlock;

typedef enum { SPREAD_SINK_DEFINED, SPREAD_PRIMARY_KEY, SPREAD_TABLE_ID } Spread;

typedef struct {
    JobConfig job;
    Str time_zone;
    SchemaBehavior behavior;
    RouteMode route_mode;
    int64_t change_timeout_ms;
    Spread spread;
    unsigned decimal_mode;
} PipelineBlock;

extern const Option end_options[];
extern const Option schema_list_options[]; // Of the sink block.
extern const Option transform_options[];
extern const Option route_options[];
extern const Option pipeline_options[];
