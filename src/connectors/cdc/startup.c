#include "connectors/cdc/startup.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "connectors/cdc/log_dump.h"

bool startup_check_time_zone(CdcSession *session, Error *err) {
    const TimeZone *zone = session->config->reading.server_zone;
    int32_t offset = time_zone_offset(zone, clock_epoch_ms() / 1000);
    if (offset == session->utc_offset_s)
        return true;
    int minutes = (int)llabs(session->utc_offset_s) / 60;
    error_set(err, (Span){0}, "the server's time zone is at %c%02d:%02d from UTC, unlike %.*s",
              session->utc_offset_s < 0 ? '-' : '+', minutes / 60, minutes % 60,
              STR_ARG(time_zone_name(zone)));
    if (session->config->zone_given)
        return WITH_HINT(err, "Set 'server-time-zone' to the server's zone.");
    log_notice("%s, in which TIMESTAMP columns are shown unless 'server-time-zone' is set",
               err->message);
    return true;
}

bool startup_check_replica(CdcSession *session, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    Str sql = session->mariadb
                  ? STR("SELECT 1 FROM information_schema.GLOBAL_STATUS WHERE NOT "
                        "@@log_slave_updates AND VARIABLE_NAME = 'SLAVES_RUNNING' AND "
                        "VARIABLE_VALUE > 0")
                  : STR("SELECT 1 FROM performance_schema.replication_applier_status WHERE NOT "
                        "@@log_slave_updates AND SERVICE_STATE = 'ON'");
    MysqlRows rows;
    if (!mysql_client_fetch_all(session->client, arena, sql, &rows, err))
        return !err->retryable; // The account need not be allowed to see that.
    if (rows.count == 0)
        return true;
    error_set(err, (Span){0}, "the server is a replica that does not log what it replicates");
    return WITH_HINT(err, "Start it with --log-slave-updates, or read from its primary.");
}

const LoggingNeed logging_needs[] = {
    {"log_bin", "ON", .needs_restart = true},
    {"binlog_format", "ROW"},
    {"binlog_row_image", "FULL"},
    {0},
};

bool startup_check_need(CdcSession *session, const LoggingNeed *need, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    MysqlRow row;
    Str sql = str_format(arena, "SELECT @@global.%s", need->name);
    TRY(mysql_client_fetch_row(session->client, arena, sql, 1, &row, err));
    Str value = str_is(row.values[0], "0")   ? STR("OFF")
                : str_is(row.values[0], "1") ? STR("ON")
                                             : row.values[0];
    if (str_starts_with(value, str_from(need->wanted)))
        return true;
    error_set(err, (Span){0}, "the server's %s is %.*s, and reading changes needs %s", need->name,
              STR_ARG(value), need->wanted);
    if (need->needs_restart)
        return WITH_HINT(err, "Start the server with --log-bin.");
    return WITH_HINT(err, "SET GLOBAL %s = %s, and in the server's options.", need->name,
                     need->wanted);
}

bool startup_check_logging(CdcSession *session, Error *err) {
    for (const LoggingNeed *need = logging_needs; need->name; need++)
        TRY(startup_check_need(session, need, err));
    return startup_check_replica(session, err);
}

// The log does not say how long their values are, so no row of the table could be read.
static bool refuse_old_fractions(TableName table, const char *definition, Error *err) {
    if (!strstr(definition, ") /* mariadb-5.3 */"))
        return true;
    error_set(err, (Span){0}, TABLE_FORMAT " stores fractions of seconds as MariaDB 5.3 did",
              TABLE_ARG(table));
    return WITH_HINT(err, "With mysql56_temporal_format = ON, run ALTER TABLE ... FORCE on it.");
}

// MariaDB hides REFERENTIAL_CONSTRAINTS from an account that may only read.
static bool check_definition(CdcSession *session, TableName table, Error *err) {
    static const char *const actions[] = {"ON DELETE CASCADE", "ON DELETE SET ",
                                          "ON UPDATE CASCADE", "ON UPDATE SET "};
    CLEANUP(arena_free) Arena *arena = arena_new();
    CLEANUP(buffer_free) Buffer sql = {0};
    buffer_append_text(&sql, "SHOW CREATE TABLE ");
    mysql_quote_table(&sql, table.database, table.name);
    MysqlRow row;
    if (!mysql_client_fetch_row(session->client, arena, buffer_str(&sql), 2, &row, err))
        return !err->retryable;
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (row.values[1].data && strstr(row.values[1].data, actions[i]))
            log_notice(TABLE_FORMAT " has a cascading foreign key; servers before MySQL 9.6 do not "
                                    "log the rows that it changes, so they are not seen",
                       TABLE_ARG(table));
    return !row.values[1].data || refuse_old_fractions(table, row.values[1].data, err);
}

static bool list_holds(const CdcSession *session, Str list, Str name) {
    for (bool more = true; more;) {
        Str item;
        more = str_cut(list, STR(","), &item, &list);
        if (session->folds_names ? str_equal_nocase(item, name) : str_equal(item, name))
            return true;
    }
    return false;
}

// The snapshot would be right, and then no change would ever come.
static bool check_database_is_logged(CdcSession *session, Str database, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    MysqlRow status;
    TRY(cdc_session_log_status(session, arena, &status, err));
    if (status.count < 4)
        return true;
    Str only = status.values[2];
    if (only.len ? list_holds(session, only, database)
                 : !list_holds(session, status.values[3], database))
        return true;
    error_set(err, (Span){0}, "the server leaves database \"%.*s\" out of its binary log",
              STR_ARG(database));
    return WITH_HINT(err, "Change %s in the server's options, and restart it.",
                     only.len ? "binlog-do-db" : "binlog-ignore-db");
}

bool startup_check_table(CdcSession *session, TableName table, Error *err) {
    polardbx_warn_if_filtered(&session->config->polardbx, table);
    return check_database_is_logged(session, table.database, err) &&
           check_definition(session, table, err);
}

// The time of a file's format description, which is when the file was begun.
static bool file_starts_before(CdcSession *session, Str file, bool *before, Error *err) {
    CLEANUP(log_dump_free) LogDump dump = {session};
    TRY(log_dump_start(&dump, &(LogPosition){session->identity, file}, false, err));
    Event event;
    do {
        TRY(log_dump_next(&dump, &event, err));
    } while (event.type != EVENT_FORMAT && event.type != 0);
    *before = event.time_s * INT64_C(1000) < session->config->start_time_ms;
    return cdc_session_connect(session, err);
}

static bool find_file_by_time(CdcSession *session, Arena *arena, const StrList *files, Str *file,
                              Error *err) {
    size_t low = 0; // How many files are known to start before the time.
    for (size_t high = files->count; low < high;) {
        size_t middle = (low + high) / 2;
        bool before;
        TRY(file_starts_before(session, files->items[middle], &before, err));
        if (before)
            low = middle + 1;
        else
            high = middle;
    }
    *file = files->items[low ? low - 1 : 0];
    if (low > 0 || log_mark(*file, 0) == log_mark(STR(".1"), 0))
        return true;
    *file = (Str){0};
    if (session->config->rds.enabled) {
        CLEANUP(rds_archive_free) RdsArchive *archive = rds_archive_new(session);
        TRY(rds_archive_find_by_time(archive, arena, session->config->start_time_ms, file, err));
    }
    if (file->len > 0)
        return true;
    error_set(err, (Span){0}, "the binary log of that time has been purged: %s starts later",
              files->items[0].data);
    return WITH_HINT(err, "Choose a later time, or startup mode earliest-offset or initial.");
}

// So that the job can go on from a replica. The answer is NULL if the position is not valid.
static bool add_mariadb_gtids(CdcSession *session, Arena *arena, LogPosition *position,
                              Error *err) {
    CLEANUP(buffer_free) Buffer sql = {0};
    buffer_append_text(&sql, "SELECT BINLOG_GTID_POS(");
    mysql_quote_text(&sql, position->file);
    buffer_printf(&sql, ", %" PRIu64 ")", position->offset);
    MysqlRow row;
    if (!mysql_client_fetch_row(session->client, arena, buffer_str(&sql), 1, &row, err))
        return !err->retryable;
    position->has_gtids = row.values[0].data != NULL;
    position->gtids = row.values[0];
    return true;
}

// The server would send what the gaps leave out, long after what came next.
static bool refuse_gaps(CdcSession *session, Arena *arena, Error *err) {
    CLEANUP(gtid_set_free) GtidSet set = {0};
    TRY(gtid_set_parse(&set, session->config->start_gtids, err));
    CLEANUP(buffer_free) Buffer given = {0};
    CLEANUP(buffer_free) Buffer whole = {0};
    gtid_set_format(&given, &set);
    gtid_set_close_gaps(&set);
    gtid_set_format(&whole, &set);
    if (str_equal(buffer_str(&given), buffer_str(&whole)))
        return true;
    Str sql = str_format(arena,
                         "SELECT GTID_SUBTRACT(gaps, GTID_SUBTRACT(gaps, @@global.gtid_executed)) "
                         "FROM (SELECT GTID_SUBTRACT('%s', '%s') AS gaps) AS given",
                         buffer_c_string(&whole), buffer_c_string(&given));
    MysqlRow row;
    TRY(mysql_client_fetch_row(session->client, arena, sql, 1, &row, err));
    if (row.values[0].len == 0)
        return true;
    error_set(err, (Span){0}, "the set of GTIDs to start after has a gap: %.200s",
              row.values[0].data);
    return WITH_HINT(err, "Close it, or set 'scan.binlog.tolerate.gtid-holes' to pass over it.");
}

static bool find_by_mode(CdcSession *session, Arena *arena, LogPosition *out, Error *err) {
    const CdcConfig *config = session->config;
    *out = (LogPosition){.server = session->identity, .offset = 4};
    StrList files;
    switch (config->startup) {
    case STARTUP_INITIAL:
        if (session->mariadb)
            return cdc_session_low_mark(session, arena, out, err);
        return cdc_session_log_end(session, arena, out, err);
    case STARTUP_SPECIFIC:
        out->has_gtids = config->start_gtids.data != NULL;
        out->gtids = config->start_gtids;
        out->file = out->has_gtids ? (Str){0} : config->start_file;
        out->offset = out->has_gtids ? 0 : (uint64_t)MAX(config->start_offset, 4);
        out->skip_events = (uint64_t)config->skip_events;
        out->skip_rows = (uint64_t)config->skip_rows;
        return !session->gtid_mode || config->tolerates_holes || refuse_gaps(session, arena, err);
    case STARTUP_EARLIEST:
        TRY(log_files_list(session, arena, &files, err));
        out->file = files.items[0];
        return true;
    case STARTUP_TIMESTAMP:
        out->skip_before_ms = (uint64_t)config->start_time_ms;
        return log_files_list(session, arena, &files, err) &&
               find_file_by_time(session, arena, &files, &out->file, err);
    default:
        return cdc_session_log_end(session, arena, out, err);
    }
}

bool startup_find_position(CdcSession *session, Arena *arena, LogPosition *out, Error *err) {
    // The set that stands beside the log's end may trail it, so only the set counts.
    if (session->gtid_mode &&
        (session->config->startup == STARTUP_INITIAL || session->config->startup == STARTUP_LATEST))
        return cdc_session_low_mark(session, arena, out, err);
    TRY(find_by_mode(session, arena, out, err));
    return !session->mariadb || out->has_gtids || add_mariadb_gtids(session, arena, out, err);
}

bool startup_find_replay(CdcSession *session, Arena *arena, const LogPosition *position,
                         LogPosition *replay_from, Error *err) {
    enum { PAUSE_MS = 50, ATTEMPTS = 600 };
    *replay_from = (LogPosition){0};
    if (position->server != session->identity)
        return true; // The new server logs again whatever it has yet to commit.
    LogMark wanted = log_position_mark(position);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        LogMark visible;
        TRY(cdc_session_visible_mark(session, position, &visible, err));
        if (visible >= wanted)
            return true;
        if (!session->mariadb && !(session->gtid_mode && position->has_gtids)) {
            *replay_from = (LogPosition){position->server, str_copy(arena, position->file), 4};
            return true;
        }
        if (!operator_pause(session->owner, PAUSE_MS))
            break;
    }
    error_set(err, (Span){0},
              "the server has not committed all that the job has read from its log");
    return WITH_HINT(err, "If its log was reset, start the job without its checkpoint.");
}
