// partition.h: the folders, named column=value, that hold the rows of a partitioned table.
#pragma once

#include "connectors/filesystem/filesystem.h"

// The row's folder, as "/day=2024-02-29/hour=13"; nothing if the table has no partitions.
void partition_write_path(const FileTable *table, const Batch *batch, size_t row, Buffer *out);
// Reads one partition column's value from a path into row 0.
MUST_USE bool partition_read_value(const FileTable *table, Str path, size_t column, Vector *vector,
                                   Error *err);
// The time that the partition stands for, to compare with watermarks.
MUST_USE bool partition_time(const FileTable *table, Str path, int64_t *time_ms, Error *err);
