#include "connectors/cdc/kept_changes.h"

#include "state/sqlite_file.h"

enum { KEYS_PER_ROUND = 2048, CHANGE_OVERHEAD_BYTES = 160 };

// One transaction that never ends, since nothing here has to outlive the process.
static const char setup[] =
    "PRAGMA journal_mode = OFF; PRAGMA cache_size = -8000; BEGIN;"
    "CREATE TABLE change (id INTEGER PRIMARY KEY, tbl, key, mark, retracts, row);"
    "CREATE INDEX by_key ON change (tbl, key);"
    "CREATE TABLE claimed (id INTEGER PRIMARY KEY);";

void kept_changes_free(KeptChanges *kept) {
    sqlite3_finalize(kept->insert);
    sqlite3_close(kept->database);
    *kept = (KeptChanges){0};
}

static bool fail_database(const KeptChanges *kept, Error *err) {
    error_set(err, (Span){0}, "cannot keep the changes made during the snapshot: %s",
              sqlite3_errmsg(kept->database));
    return WITH_HINT(err, "Set TMPDIR to a folder with more room.");
}

static bool open_database(KeptChanges *kept, Error *err) {
    if (sqlite3_open("", &kept->database) != SQLITE_OK ||
        sqlite3_exec(kept->database, setup, NULL, NULL, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(kept->database, "INSERT INTO change VALUES (NULL, ?, ?, ?, ?, ?)", -1,
                           &kept->insert, NULL) != SQLITE_OK)
        return fail_database(kept, err);
    return true;
}

static void bind_bytes(sqlite3_stmt *statement, int position, Str bytes) {
    sqlite3_bind_blob64(statement, position, bytes.len ? bytes.data : "", bytes.len, SQLITE_STATIC);
}

bool kept_changes_add(KeptChanges *kept, const KeptChange *change, Error *err) {
    if (!kept->database)
        TRY(open_database(kept, err));
    sqlite3_bind_int64(kept->insert, 1, (int64_t)change->origin.table->number);
    bind_bytes(kept->insert, 2, change->origin.key);
    sqlite3_bind_int64(kept->insert, 3, change->origin.mark);
    sqlite3_bind_int(kept->insert, 4, change->retracts);
    bind_bytes(kept->insert, 5, change->row);
    bool added = sqlite3_step(kept->insert) == SQLITE_DONE || fail_database(kept, err);
    sqlite3_reset(kept->insert);
    return added;
}

static bool run(KeptChanges *kept, const char *sql, SqliteValues values, Error *err) {
    return !kept->database || sqlite_run(kept->database, sql, values, err);
}

// Marks rise with the ids, so neither scan goes further than the first change that stays.
bool kept_changes_drop_until(KeptChanges *kept, LogMark mark, Error *err) {
    return run(kept,
               "DELETE FROM change WHERE id < COALESCE("
               "(SELECT id FROM change WHERE mark > ? ORDER BY id LIMIT 1), 1 << 62)",
               SQL_VALUES(SQL_INTEGER(mark)), err);
}

bool kept_changes_drop_table(KeptChanges *kept, size_t table, Error *err) {
    return run(kept, "DELETE FROM change WHERE tbl = ?", SQL_VALUES(SQL_INTEGER(table)), err);
}

typedef struct {
    Arena *arena;
    StrList keys;
} KeyRound;

static bool collect_key(void *context, sqlite3_stmt *row, Error *err) {
    KeyRound *round = context;
    ARRAY_PUSH(round->arena, &round->keys, str_copy(round->arena, sqlite_column_bytes(row, 0)));
    return true;
}

static bool claim_by_asking(KeptChanges *kept, CdcSession *session, const KeptRange *range,
                            Error *err) {
    CLEANUP(buffer_free) Buffer last = {0};
    for (;;) {
        CLEANUP(arena_free) Arena *arena = arena_new();
        KeyRound round = {arena};
        TRY(sqlite_query(kept->database,
                         "SELECT DISTINCT key FROM change WHERE tbl = ? AND key > ? "
                         "ORDER BY key LIMIT ?",
                         SQL_VALUES(SQL_INTEGER(range->table),
                                    SQL_BYTES(str_copy(arena, buffer_str(&last))),
                                    SQL_INTEGER(KEYS_PER_ROUND)),
                         collect_key, &round, err));
        const Str *keys = round.keys.items;
        size_t count = round.keys.count;
        bool *within = ARENA_ARRAY(arena, bool, count);
        TRY(range_key_compare(session, range->key, keys, count, range->high, within, err));
        for (size_t i = 0; i < count; i++)
            if (within[i])
                TRY(run(kept, "INSERT INTO claimed SELECT id FROM change WHERE tbl = ? AND key = ?",
                        SQL_VALUES(SQL_INTEGER(range->table), SQL_BYTES(keys[i])), err));
        if (count < KEYS_PER_ROUND)
            return true;
        last.len = 0;
        buffer_append_str(&last, keys[count - 1]);
    }
}

static bool read_size(void *context, sqlite3_stmt *row, Error *err) {
    *(size_t *)context = (size_t)sqlite3_column_int64(row, 0);
    return true;
}

bool kept_changes_claim(KeptChanges *kept, CdcSession *session, const KeptRange *range,
                        size_t *bytes, Error *err) {
    *bytes = 0;
    if (!kept->database)
        return true;
    TRY(run(kept, "DELETE FROM claimed", SQL_NO_VALUES, err));
    if (range->high.len == 0)
        TRY(run(kept, "INSERT INTO claimed SELECT id FROM change WHERE tbl = ?",
                SQL_VALUES(SQL_INTEGER(range->table)), err));
    else if (range_key_sorts_here(range->key))
        TRY(run(kept, "INSERT INTO claimed SELECT id FROM change WHERE tbl = ? AND key <= ?",
                SQL_VALUES(SQL_INTEGER(range->table), SQL_BYTES(range->high)), err));
    else
        TRY(claim_by_asking(kept, session, range, err));
    return sqlite_query(kept->database,
                        "SELECT SUM(2 * LENGTH(key) + 2 * LENGTH(row) + ?) "
                        "FROM claimed CROSS JOIN change USING (id)",
                        SQL_VALUES(SQL_INTEGER(CHANGE_OVERHEAD_BYTES)), read_size, bytes, err);
}

typedef struct {
    KeptVisitor visit;
    void *context;
} Visit;

static bool visit_row(void *context, sqlite3_stmt *row, Error *err) {
    const Visit *visit = context;
    KeptChange change = {
        .origin = {.key = sqlite_column_bytes(row, 0), .mark = sqlite3_column_int64(row, 1)},
        .retracts = sqlite3_column_int(row, 2) != 0,
        .row = sqlite_column_bytes(row, 3),
    };
    return visit->visit(visit->context, &change, err);
}

bool kept_changes_visit_claimed(KeptChanges *kept, KeptVisitor visit, void *context, Error *err) {
    return !kept->database ||
           sqlite_query(kept->database,
                        "SELECT key, mark, retracts, row FROM claimed CROSS JOIN change USING (id) "
                        "ORDER BY claimed.id",
                        SQL_NO_VALUES, visit_row, &(Visit){visit, context}, err);
}

bool kept_changes_drop_claimed(KeptChanges *kept, Error *err) {
    return run(kept, "DELETE FROM change WHERE id IN claimed", SQL_NO_VALUES, err);
}
