// source.h: the operator that joins the snapshot and the log into one changelog. Its config is a
// CdcConfig.
#pragma once

#include "runtime/operator.h"

extern const OperatorClass cdc_source_class;
