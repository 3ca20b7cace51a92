// flink_script.h: jobs, as the statements that run them on Apache Flink. Each use of a table gets a
// temporary table of its own, since one of ours may be Flink's mysql-cdc when read and its jdbc
// when written. Those that need the same name stand in databases of their own: use2.orders.
#pragma once

#include "plan/planner.h"
#include "sql/source_text.h"

typedef struct {
    Str text;
    Str shown; // With secrets masked.
} FlinkStatement;

typedef ARRAY(FlinkStatement) FlinkStatements;

typedef struct {
    FlinkStatements definitions; // Those that no earlier job has made.
    FlinkStatements settings;    // SET and RESET, from what the job before it left.
    FlinkStatement statement;
} FlinkJob;

typedef struct FlinkScript FlinkScript;

FlinkScript *flink_script_new(Arena *arena, const SourceTexts *texts); // Lives in the arena.

// `references` are those that planning `statement` met, and `settings` are the session's.
MUST_USE bool flink_script_add(FlinkScript *script, const Statement *statement, const Graph *graph,
                               const TableReferences *references, const Settings *settings,
                               FlinkJob *out, Error *err);

// For what Flink says, which may quote the options.
Str flink_script_mask(const FlinkScript *script, Arena *arena, Str message);
