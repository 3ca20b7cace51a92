// create_as.h: CREATE TABLE ... AS and CREATE DATABASE ... AS. From a mysql catalog into a live
// one, AS TABLE and AS DATABASE are pipelines, and follow schema changes. Any other is a new table
// and an INSERT into it.
#pragma once

#include "catalog/live.h"
#include "plan/planner.h"

// One job, and what is to be created along with it.
typedef struct {
    const Graph *graph;
    ARRAY(const CatalogTable *) tables;
    ARRAY(LivePlace) databases;
} CreatingJob;

// Plans a STATEMENT_INSERT, with all of its `inserts` and `creates`. It creates nothing.
// `adds_tables` is table.cdas.scan.newly-added-table.enabled.
MUST_USE bool create_as_plan(const Planner *planner, Catalog *catalog, const Statement *job,
                             bool adds_tables, CreatingJob *out, Error *err);
