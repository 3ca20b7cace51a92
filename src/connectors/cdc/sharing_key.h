// sharing_key.h: which of a job's CDC sources can read through one log connection.
#pragma once

#include "connectors/cdc/config.h"
#include "runtime/connector.h"

// Equal for sources that reach a server in the same way, and read it at the same pace.
Str cdc_sharing_key(const TableUse *table, const CdcConfig *config);
