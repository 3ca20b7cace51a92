// planner.h: from syntax trees to a job graph. Planning opens no file and no connection.
#pragma once

#include "catalog/table.h"
#include "runtime/connector.h"

typedef enum { ROLE_SOURCE, ROLE_SINK, ROLE_LOOKUP } TableRole;

// One place where a statement, or a view that it reads, names a table or a view.
typedef struct {
    const CatalogTable *table;
    Span span; // Starts at the name.
    TableRole role;
    // The rest is for a table.
    const Connector *connector;
    Settings options;   // As the connector got them.
    const void *config; // Of a source's plan.
    LookupCacheConfig cache;
} TableReference;

typedef ARRAY(TableReference) TableReferences;

typedef struct {
    Arena *arena; // Holds the plan, which also points into the syntax trees and the catalog.
    const Catalog *catalog;
    const Variables *variables;
    const JobConfig *config;
    TableReferences *references; // Unless NULL, gathers those of a job; a view after its own.
} Planner;

// One job that runs all the INSERTs.
MUST_USE bool planner_plan_inserts(const Planner *planner, const AstInserts *inserts,
                                   const Graph **out, Error *err);
// A job that sends a query's changes to `results`, whose node then has the query's schema.
MUST_USE bool planner_plan_query(const Planner *planner, const AstQuery *query,
                                 const SinkPlan *results, const Graph **out, Error *err);

// The columns of a table or view. It checks computed columns, the watermark and a view's query,
// but no options, so it is what CREATE and DESCRIBE need. The table need not be in the catalog yet.
MUST_USE bool planner_describe(const Planner *planner, const CatalogTable *table, Schema *out,
                               Error *err);

extern const Option watermark_options[]; // A table of any connector may have them.

void planner_explain(Buffer *out, const Graph *graph);
