// scan.h: a database table as a bounded source: one query, streamed. In a job with checkpoints it
// goes in key order and resumes after the last key; without a key, it holds checkpoints off.
#pragma once

#include "connectors/db/driver.h"

typedef struct {
    DbDeclaration table;
    ColumnList bounded_column; // Empty, or the column that must lie between the bounds.
    int64_t lower_bound;
    int64_t upper_bound;
} DbScanConfig;

extern const OperatorClass db_scan_class;
