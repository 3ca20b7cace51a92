#include "connectors/cdc/cache_source.h"

#include <ctype.h>

#include "connectors/cdc/connector.h"
#include "connectors/cdc/source.h"

enum { FAILOVER_POLL_MS = 100 };

typedef struct {
    CdcSource source;
    CdcSession *session;
    int64_t request; // 0 once it is answered.
    bool knows_end;
    uint64_t end_server; // These two are where the log ended, some time after the request.
    LogMark end;
} CacheSource;

static void catch_up(Operator *base, int64_t request) {
    CacheSource *self = (CacheSource *)base;
    self->request = request;
    self->knows_end = false;
    operator_wake(base);
}

static bool find_end(CdcSession *session, void *context, Error *err) {
    CacheSource *self = context;
    CLEANUP(arena_free) Arena *arena = arena_new();
    LogPosition end;
    TRY(cdc_session_log_end(session, arena, &end, err));
    self->end_server = end.server;
    self->end = log_position_mark(&end);
    self->knows_end = true;
    return true;
}

static bool poll_and_answer(Operator *base, SourceProgress *progress, Error *err) {
    CacheSource *self = (CacheSource *)base;
    TRY(cdc_source_class.poll(base, progress, err));
    if (!self->request || self->source.is_in_snapshot || !self->source.is_followed ||
        progress->in_transaction)
        return true;
    if (!self->session)
        self->session = cdc_session_new(base, &self->source.sessions);
    TRY(self->knows_end || cdc_session_run(self->session, find_end, self, err));
    LogPosition reached = cdc_source_position(&self->source);
    if (reached.server != self->end_server) { // One of the two connections has yet to fail over.
        mysql_client_disconnect(self->session->client);
        self->knows_end = false;
        operator_wake_after(base, FAILOVER_POLL_MS);
        return true;
    }
    if (log_position_mark(&reached) < self->end)
        return true;
    int64_t request = self->request;
    self->request = 0;
    return operator_emit_watermark(base, request, err);
}

static void close_source(Operator *base) {
    cdc_session_free(&((CacheSource *)base)->session);
    cdc_source_class.close(base);
}

static Str pattern_of(Arena *arena, Str name) {
    CLEANUP(buffer_free) Buffer pattern = {0};
    buffer_append_text(&pattern, "(?-i)");
    for (size_t i = 0; i < name.len; i++) {
        if (ispunct((unsigned char)name.data[i]))
            buffer_append_char(&pattern, '\\');
        buffer_append_char(&pattern, name.data[i]);
    }
    return str_copy(arena, buffer_str(&pattern));
}

bool cdc_plan_cache_source(const TableUse *use, const MysqlConfig *server, Str table,
                           const LookupChanges **out, Error *err) {
    Arena *arena = use->arena;
    const Setting settings[] = {
        {STR("hostname"), server->hostname},
        {STR("username"), server->username},
        {STR("password"), STR("")},
        {STR("database-name"), pattern_of(arena, server->database)},
        {STR("table-name"), pattern_of(arena, table)},
        {STR("server-time-zone"), server->time_zone},
    };
    TableUse as_source = *use;
    as_source.options = (Settings){0};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (settings[i].value.data)
            ARRAY_PUSH(arena, &as_source.options, settings[i]);
    SourcePlan plan;
    TRY(mysql_cdc_plan_source(&as_source, &plan, err));

    CdcConfig *config = arena_copy(arena, plan.config, sizeof *config);
    config->mysql = *server;
    config->mysql.database = (Str){0};
    config->reading.zero_date = server->zero_date;
    config->feeds_cache = true;
    OperatorClass *class = arena_copy(arena, &cdc_source_class, sizeof *class);
    class->size = sizeof(CacheSource);
    class->poll = poll_and_answer;
    class->close = close_source;
    *out = arena_copy(arena, &(LookupChanges){class, config, catch_up}, sizeof **out);
    return true;
}
