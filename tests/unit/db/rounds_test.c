// Random changes are applied to a model table one by one, and in rounds. The two must agree.
#include "check.h"
#include "connectors/db/rounds.h"

enum { CHANGES = 12, TRIALS = 3000, ROWS = 3 };

// The model's collation takes the spellings of one row as equal.
static const struct {
    const char *text;
    size_t row;
} spellings[] = {{"a", 0}, {"b", 1}, {"e", 2}, {"A ", 0}, {"E", 2}, {"é", 2}};

typedef struct {
    int32_t present;
    int32_t value;      // 0 is NULL.
    int32_t undeclared; // Only a delete clears it.
} Row;

static uint32_t roll(uint64_t *seed, size_t sides) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*seed >> 33) % sides);
}

static Batch *new_changes(void) {
    Field fields[] = {{STR("id"), type_of(TYPE_VARCHAR)}, {STR("value"), type_of(TYPE_INT)}};
    return batch_new(&(Schema){fields, COUNT_OF(fields)}, CHANGES);
}

static void add(Batch *changes, RowKind kind, const char *key, int32_t value) {
    size_t row = batch_add_row(changes, kind);
    VALUES(&changes->columns[0], Str)[row] = str_from(key);
    VALUES(&changes->columns[1], int32_t)[row] = value;
    if (value == 0)
        vector_set_null(&changes->columns[1], row);
}

static void apply(Row *table, const Batch *changes, size_t change, DbMerge merge) {
    size_t spelling = 0;
    while (!str_is(VALUES(&changes->columns[0], Str)[change], spellings[spelling].text))
        spelling++;
    Row *row = &table[spellings[spelling].row];
    const Vector *values = &changes->columns[1];
    int32_t value = vector_is_null(values, change) ? 0 : VALUES(values, int32_t)[change];
    if (batch_kind(changes, change) == ROW_DELETE)
        *row = (Row){0};
    else if (!row->present)
        *row = (Row){true, value};
    else if (merge == DB_MERGE_OVERWRITE || (merge == DB_MERGE_NON_NULL && value))
        row->value = value;
}

static void check_trial(uint64_t seed, const DbRoundRules *rules) {
    CLEANUP(batch_free) Batch *changes = new_changes();
    size_t choices =
        rules->collated.count ? ROWS + 1 + roll(&seed, COUNT_OF(spellings) - ROWS) : ROWS;
    Row wanted[ROWS] = {{true, -1, true}, {0}, {true, -1, true}};
    Row got[ROWS];
    memcpy(got, wanted, sizeof got);
    for (int32_t i = 1; i <= CHANGES; i++) {
        RowKind kind = roll(&seed, 4) ? ROW_INSERT : ROW_DELETE;
        const char *key = spellings[roll(&seed, choices)].text;
        add(changes, kind, key, roll(&seed, 2) ? i : 0);
        apply(wanted, changes, changes->rows - 1, rules->merge);
    }
    DbRounds rounds = db_rounds_plan(changes->arena, rules, changes, 0, CHANGES);
    CHECK(rules->collated.count || rules->in_order || rounds.count == 1);
    for (const DbRound *round = rounds.items; round < rounds.items + rounds.count; round++) {
        for (size_t i = 0; i < round->deletes.count; i++)
            apply(got, changes, selection_row(round->deletes, i), rules->merge);
        // Backwards, where the plan says that order does not count.
        for (size_t i = 0; i < round->upserts.count; i++) {
            size_t position = round->ordered ? i : round->upserts.count - 1 - i;
            apply(got, changes, selection_row(round->upserts, position), rules->merge);
        }
    }
    CHECK(memcmp(got, wanted, sizeof got) == 0);
}

TEST(rounds_leave_the_table_as_single_changes_would) {
    ColumnList key = column_list_range(check_arena(), 1);
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        for (DbMerge merge = DB_MERGE_OVERWRITE; merge <= DB_MERGE_NOTHING; merge++) {
            check_trial(seed, &(DbRoundRules){.key = key, .merge = merge});
            check_trial(seed, &(DbRoundRules){.key = key, .collated = key, .merge = merge});
            check_trial(seed, &(DbRoundRules){.key = key, .merge = merge, .in_order = true});
        }
    }
}

TEST(a_collation_costs_no_round_while_keys_are_plainly_different) {
    CLEANUP(batch_free) Batch *changes = new_changes();
    add(changes, ROW_INSERT, "a", 1);
    add(changes, ROW_DELETE, "b", 0);
    add(changes, ROW_INSERT, "a", 2);
    add(changes, ROW_DELETE, "e", 0);
    ColumnList key = column_list_range(check_arena(), 1);
    DbRounds rounds = db_rounds_plan(check_arena(), &(DbRoundRules){key, key}, changes, 0, 4);
    CHECK_INT(rounds.count, 1);
    CHECK_INT(rounds.items[0].deletes.count, 2);
    CHECK_INT(rounds.items[0].upserts.count, 1);
    CHECK_INT(selection_row(rounds.items[0].upserts, 0), 2);
}
