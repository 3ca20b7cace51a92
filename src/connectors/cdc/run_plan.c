#include "connectors/cdc/run_plan.h"

#include "base/log.h"
#include "connectors/cdc/startup.h"

static bool add_unread(CdcSession *session, RunPlan *plan, const TableSchema *table, Error *err) {
    RangeKey key;
    TRY(range_key_choose(session, plan->arena, table, &key, err));
    ARRAY_PUSH(plan->arena, &plan->unread, key);
    return true;
}

// Starts to follow a table that the checkpoint does not know.
static bool adopt_table(CdcSession *session, RunPlan *plan, TableName name, bool reads,
                        Error *err) {
    TrackedTable untracked = {0};
    TrackedTable *table = &untracked;
    if (plan->uses_log)
        TRY(schema_history_learn(plan->history, name, &table, err));
    else
        TRY(table_describe(session, name, &untracked.schema, NULL, err));
    CLEANUP(table_schema_free) TableSchema *owned = untracked.schema;
    if (!table || !table->schema || !table_is_captured(session->config, name))
        return true;
    RowShape shape;
    TRY(row_shape_bind(plan->arena, session->owner->node, table->schema, &shape, err));
    table->in_snapshot = reads;
    if (plan->uses_log)
        TRY(startup_check_table(session, name, err));
    return !reads || add_unread(session, plan, table->schema, err);
}

static bool adopt_tables(CdcSession *session, RunPlan *plan, Error *err) {
    const CdcConfig *config = session->config;
    TableNames names;
    TRY(tables_list(session, plan->arena, &names, err));
    if (names.count == 0 && !plan->restored) {
        error_set(err, (Span){0}, "no table matches database-name '%s' and table-name '%s'",
                  config->database_pattern.data, config->table_pattern.data);
        return WITH_HINT(err, "Each is a regular expression over the whole name. The account must "
                              "have the SELECT privilege on the table.");
    }
    bool reads = config->startup == STARTUP_INITIAL || config->startup == STARTUP_SNAPSHOT;
    for (size_t i = 0; i < names.count; i++)
        if (!schema_history_find(plan->history, names.items[i]))
            TRY(adopt_table(session, plan, names.items[i], reads, err));
    return true;
}

static bool resume_table(CdcSession *session, RunPlan *plan, size_t position, Error *err) {
    const SourceState *state = plan->restored;
    TableName name = state->unread.items[position];
    if (!table_is_captured(session->config, name))
        return true;
    CLEANUP(table_schema_free) TableSchema *table = NULL;
    TRY(table_describe(session, name, &table, NULL, err));
    if (!table) {
        log_warning(TABLE_FORMAT " is gone, so its snapshot ends here", TABLE_ARG(name));
        return true;
    }
    TRY(add_unread(session, plan, table, err));
    if (position > 0 || state->frontier.len == 0)
        return true;
    plan->frontier = state->frontier;
    if (str_equal(plan->unread.items[0].signature, state->signature))
        return true;
    error_set(err, (Span){0},
              "the key of " TABLE_FORMAT " was altered in the middle of its snapshot",
              TABLE_ARG(name));
    return WITH_HINT(err, "Start the job again without its checkpoint.");
}

static bool resume(CdcSession *session, RunPlan *plan, Error *err) {
    const SourceState *state = plan->restored;
    plan->position = log_position_copy(plan->arena, &state->position);
    if (plan->uses_log != (state->position.file.len > 0 || state->position.has_gtids)) {
        error_set(err, (Span){0}, "a job cannot change to or from startup mode snapshot");
        return WITH_HINT(err, "Start it again without its checkpoint.");
    }
    TRY(schema_history_decode(plan->history, &(ByteReader){state->history, 0}, err));
    schema_history_forget_uncaptured(plan->history);
    for (size_t i = 0; i < state->unread.count; i++)
        TRY(resume_table(session, plan, i, err));
    return !session->config->adds_tables || adopt_tables(session, plan, err);
}

static bool find_bound(CdcSession *session, RunPlan *plan, Error *err) {
    if (session->config->bound == BOUND_NONE)
        return true;
    plan->bound = plan->restored ? plan->restored->bound : 0;
    if (plan->bound)
        return true;
    LogPosition end;
    TRY(cdc_session_log_end(session, plan->arena, &end, err));
    plan->bound = log_position_mark(&end);
    return true;
}

static bool make(CdcSession *session, void *context, Error *err) {
    RunPlan *plan = context;
    schema_history_free(&plan->history);
    *plan = (RunPlan){plan->arena, plan->restored, plan->uses_log};
    plan->history = schema_history_new(session);
    TRY(startup_check_time_zone(session, err));
    if (plan->uses_log)
        TRY(startup_check_logging(session, err));
    if (plan->restored) {
        TRY(resume(session, plan, err));
    } else {
        if (plan->uses_log) // Before the tables, so that one created meanwhile is in the log.
            TRY(startup_find_position(session, plan->arena, &plan->position, err));
        TRY(adopt_tables(session, plan, err));
    }
    if (!plan->uses_log)
        return true;
    TRY(find_bound(session, plan, err));
    return plan->unread.count == 0 ||
           startup_find_replay(session, plan->arena, &plan->position, &plan->replay_from, err);
}

bool run_plan_make(CdcSession *session, RunPlan *plan, Error *err) {
    bool made = cdc_session_run(session, make, plan, err);
    mysql_client_disconnect(session->client);
    return made;
}
