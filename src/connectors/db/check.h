// check.h: what would stop a job from reading or writing a database's table. Nothing is changed:
// a right is tried by having the server plan a statement that needs it.
#pragma once

#include "connectors/db/driver.h"
#include "runtime/checkup.h"

void db_check_reading(const DbDeclaration *declared, const ColumnList *columns, Checkup *checkup);
void db_check_scan(Operator *self, Checkup *checkup);
void db_check_sink(Operator *self, Checkup *checkup);
