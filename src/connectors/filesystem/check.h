// check.h: what would stop a job from reading or writing a table's files.
#pragma once

#include "connectors/filesystem/filesystem.h"

void file_check_source(Operator *self, Checkup *checkup);
void file_check_sink(Operator *self, Checkup *checkup);
