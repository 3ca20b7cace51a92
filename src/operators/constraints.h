// constraints.h: enforces a sink's NOT NULL columns and, if asked, the lengths of its strings. They
// are those of the node's schema. Its config is the ColumnList of the sink's primary key.
#pragma once

#include "runtime/operator.h"

extern const OperatorClass constraints_class;

bool constraints_apply_to(Type type, const JobConfig *config);
