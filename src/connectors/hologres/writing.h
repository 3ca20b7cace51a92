// writing.h: the options that the sink of an INSERT and that of a pipeline share.
#pragma once

#include "connectors/db/sink.h"

extern const Option hologres_writing_options[];

// Fills in all of the config, with the declaration's server. `old_defaults` are those of
// property-version 0.
MUST_USE bool hologres_writing_read(const TableUse *table, DbDeclaration declared,
                                    bool old_defaults, DbSinkConfig **out, Error *err);
