// filesystem.h: a table that is a file or a folder of files, as planning leaves it.
#pragma once

#include "base/values/date_pattern.h"
#include "base/values/regex.h"
#include "formats/format.h"
#include "runtime/connector.h"

typedef enum { TRIGGER_PROCESS_TIME, TRIGGER_PARTITION_TIME } CommitTrigger;
typedef enum { EXTRACTOR_DEFAULT, EXTRACTOR_CUSTOM } TimeExtractor;

// In the order of the source's first metadata columns. Those of the format follow.
typedef enum { FILE_PATH, FILE_NAME, FILE_SIZE, FILE_MODIFIED, FILE_METADATA_COUNT } FileMetadata;

typedef struct {
    Str path; // Without file://.
    Str format;
    Str default_partition;
    Schema schema;
    ColumnList partition_keys;
    ColumnList stored_columns; // All the others, which are the codec's.
    const Codec *codec;
    const JobConfig *job;

    int64_t monitor_interval_ms; // 0 reads what is there, and ends.
    int64_t forget_after_ms;     // 0 is never.
    Str path_pattern;
    const Regex *path_regex;
    int64_t reload_interval_ms;

    int64_t file_size;
    int64_t rollover_ms;
    int64_t inactivity_ms;
    int64_t check_interval_ms;
    bool rolls_at_checkpoints;
    bool shuffle_by_partition;
    bool auto_compaction;
    int64_t parallelism;

    Str commit_policy;
    CommitTrigger commit_trigger;
    int64_t commit_delay_ms;
    Str success_file;
    Str watermark_zone_name;
    const TimeZone *watermark_zone;
    TimeExtractor time_extractor;
    Str time_template;
    Str time_format;
    const DatePattern *time_pattern; // NULL unless time_format is set.
} FileTable;

extern const OperatorClass file_source_class;
extern const OperatorClass file_sink_class;
extern const LookupClass file_lookup_class;
