// relation.h: a query as a tree of relational operators, before it is given a changelog and
// threads. Relations live in the plan's arena and are not changed once built; rules make new ones.
#pragma once

#include "operators/aggregate.h"
#include "operators/lookup_join.h"
#include "operators/values.h"

typedef enum {
    RELATION_SCAN,
    RELATION_VALUES,
    RELATION_CALC,
    RELATION_WATERMARK,
    RELATION_UNION,
    RELATION_LOOKUP_JOIN,
    RELATION_AGGREGATE,
} RelationKind;

typedef struct {
    SourcePlan plan;
    Schema columns;        // All that the source offers: physical ones, then metadata.
    ColumnList projection; // These two are among `columns`.
    ColumnList primary_key;
} Scan;

typedef struct {
    const Expr *condition; // May be NULL.
    Exprs projections;
} Calc;

// Until the columns are pruned, its request is for every physical column of the table.
typedef struct {
    LookupJoinConfig config;
    ColumnList primary_key; // Of the table, among its physical columns.
} LookupJoin;

typedef struct Relation Relation;
typedef ARRAY(const Relation *) Relations;

struct Relation {
    RelationKind kind;
    Str name; // For messages.
    Span span;
    Relations inputs;
    Schema schema;

    // What its rows and each of its columns mean: hashes of the query as it was written, which
    // rules hand on unchanged. A column's is the name of its field here. State ids come from these.
    uint64_t meaning;
    Schema column_meanings;

    union {
        Scan scan;
        ValuesConfig values;
        Calc calc;
        const Expr *watermark;
        LookupJoin lookup;
        AggregateConfig aggregate;
    };
};

static inline const Relation *relation_input(const Relation *relation) {
    return relation->inputs.items[0];
}

// Copies a description into the arena, and works out what it means.
const Relation *relation_new(Arena *arena, Relation description);
// A copy with other inputs, whose columns must be those of the old ones.
Relation *relation_copy(Arena *arena, const Relation *relation, Relations inputs);
Relations relation_list(Arena *arena, const Relation *only);

// `names` has one for each projection.
const Relation *relation_calc(Arena *arena, const Relation *input, Calc calc, const Schema *names);
const Relation *relation_project(Arena *arena, const Relation *input, const ColumnList *columns);

Exprs schema_columns(Arena *arena, const Schema *schema); // A reference to each.
bool relation_is_proctime(const Relation *relation, const Expr *over_its_columns);
bool relation_is_bounded(const Relation *relation);
bool relation_updates(const Relation *relation, const JobConfig *config);
bool lookup_matches_at_most_once(const LookupJoin *lookup);
