// rounds.h: turns a run of changes into a few bulk writes that leave a table as the changes would
// have left it one by one. Mostly that is one round: each key's last change, deletes first.
#pragma once

#include "vector/batch.h"

// What an upsert does to a stored row.
typedef enum {
    DB_MERGE_OVERWRITE,
    DB_MERGE_NON_NULL, // A NULL leaves the stored value.
    DB_MERGE_NOTHING,  // The stored row stays as it is.
} DbMerge;

typedef struct {
    ColumnList key;
    ColumnList collated; // Those of `key` in which the table may take unlike text as equal.
    DbMerge merge;
    bool in_order;          // No change may be merged with another, or pass another.
    bool deletes_keep_rows; // A delete only clears a row, so an upsert before it still counts.
} DbRoundRules;

// Neither list names a key twice. Both are in the order of the changes.
typedef struct {
    Selection deletes;
    Selection upserts;
    bool ordered; // Some of the upserts may be of one row, so they must stay in that order.
} DbRound;

typedef ARRAY(DbRound) DbRounds;

// For rows `start` to `end` of the batch, which are ROW_DELETEs and upserts. Under
// DB_MERGE_NON_NULL it fills a row's NULLs from the rows that it supersedes.
DbRounds db_rounds_plan(Arena *arena, const DbRoundRules *rules, Batch *changes, size_t start,
                        size_t end);
