// connector.h: the `mysql-cdc` source, which the `mysql` connector offers too.
#pragma once

#include "runtime/connector.h"

// The source's options, beyond mysql_connection_options.
extern const Option mysql_cdc_options[];

// Reads those two tables of options. The caller has refused the options that it does not know.
MUST_USE bool mysql_cdc_plan_source(const TableUse *table, SourcePlan *out, Error *err);
