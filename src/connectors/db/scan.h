// scan.h: a database table as a bounded source: a streamed query for each of its ranges, of which
// the job's parallelism are read at once. In a job with checkpoints a range goes in key order and
// resumes after the last key; without a key, the scan holds checkpoints off.
#pragma once

#include "connectors/db/driver.h"

typedef struct {
    DbDeclaration table;
    ColumnList bounded_column; // Empty, or the column that must lie between the bounds.
    int64_t lower_bound;
    int64_t upper_bound;
    int64_t range_count;
} DbScanConfig;

extern const OperatorClass db_scan_class;
