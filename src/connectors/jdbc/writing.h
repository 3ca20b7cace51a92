// writing.h: the options that the sink of a `jdbc` table shares with those of pipelines.
#pragma once

#include "connectors/db/sink.h"
#include "connectors/db/url.h"

extern const Option jdbc_login_options[];   // For a DbLogin.
extern const Option jdbc_writing_options[]; // For a DbSinkConfig.

// Sets the declaration's server, from the option "url" and those of the login.
MUST_USE bool jdbc_locate(const TableUse *table, DbDeclaration *declared, Error *err);
MUST_USE bool jdbc_writing_read(const TableUse *table, const DbDeclaration *declared,
                                DbSinkConfig **out, Error *err);
