// column_type.h: the Flink type of a MySQL column, where no declaration gives one.
#pragma once

#include "connectors/mysql_client/column.h"
#include "vector/type.h"

// As a pipeline has it: a TIMESTAMP is an instant, a SET is text, and TINYINT(1) is BOOLEAN unless
// `tinyint1_is_number`. The column's `type` may be as the server or as a DDL statement writes it,
// in lower case. The result is NOT NULL if the column is.
Type mysql_column_type(const MysqlColumn *column, bool tinyint1_is_number);
