#include "connectors/cdc/log_dump.h"

#include <inttypes.h>
#include <pthread.h>
#include <uv.h>

#include "base/log.h"

enum {
    ERROR_NO_PRIVILEGE = 1227,
    ERROR_DENIED = 1045,
    ERROR_BAD_DUMP = 1236,
    ERROR_SAME_ID = 4052
};
enum { HEARTBEATS_MISSED = 3, LEAST_SILENCE_MS = 30000 };

// The ids under which this process reads: a server drops the older of two readers that share one.
static struct {
    pthread_mutex_t lock;
    Buffer dumps; // Of pointers.
} readers = {PTHREAD_MUTEX_INITIALIZER};

static bool id_is_taken(const LogDump *dump, int64_t id) {
    const LogDump **dumps = (const LogDump **)readers.dumps.data;
    const MysqlConfig *own = &dump->session->mysql;
    for (size_t i = 0; i < readers.dumps.len / sizeof *dumps; i++) {
        const MysqlConfig *other = &dumps[i]->session->mysql;
        if (dumps[i]->server_id == id && other->port == own->port &&
            str_equal(other->hostname, own->hostname))
            return true;
    }
    return id == dump->session->server_id;
}

static bool claim_id(LogDump *dump, Error *err) {
    const CdcConfig *config = dump->session->config;
    int64_t count = config->last_server_id - config->first_server_id + 1;
    int64_t start = config->server_id_given ? 0 : (int64_t)(uv_hrtime() / 1000 % (uint64_t)count);
    pthread_mutex_lock(&readers.lock);
    for (int64_t i = 0; i < count && !dump->server_id; i++) {
        int64_t id = config->first_server_id + (start + i) % count;
        if (!id_is_taken(dump, id)) {
            dump->server_id = (uint32_t)id;
            buffer_append(&readers.dumps, &dump, sizeof dump);
        }
    }
    pthread_mutex_unlock(&readers.lock);
    if (dump->server_id)
        return true;
    error_set(err, (Span){0}, "every id in \"server-id\" is the server's or another source's");
    return WITH_HINT(err, "Give a range with an id for each use of the table, such as 5401-5410.");
}

static void release_id(LogDump *dump) {
    pthread_mutex_lock(&readers.lock);
    const LogDump **dumps = (const LogDump **)readers.dumps.data;
    size_t kept = 0;
    for (size_t i = 0; i < readers.dumps.len / sizeof *dumps; i++)
        if (dumps[i] != dump)
            dumps[kept++] = dumps[i];
    readers.dumps.len = kept * sizeof *dumps;
    dump->server_id = 0;
    pthread_mutex_unlock(&readers.lock);
}

void log_dump_free(LogDump *dump) {
    release_id(dump);
    buffer_free(&dump->file);
}

static bool prepare_session(const LogDump *dump, const LogPosition *by_gtid, Error *err) {
    const CdcConfig *config = dump->session->config;
    CLEANUP(buffer_free) Buffer sql = {0};
    int64_t period_ns = config->heartbeat_ms * 1000000;
    const char *checksum = dump->checksums ? "CRC32" : "NONE";
    buffer_printf(&sql,
                  "SET @master_binlog_checksum = '%s', @source_binlog_checksum = '%s', "
                  "@master_heartbeat_period = %" PRId64 ", @source_heartbeat_period = %" PRId64
                  ", @mariadb_slave_capability = 4",
                  checksum, checksum, period_ns, period_ns);
    int64_t timeout_s = (config->network_timeout_ms + 999) / 1000;
    if (timeout_s)
        buffer_printf(&sql, ", net_write_timeout = %" PRId64 ", net_read_timeout = %" PRId64,
                      timeout_s, timeout_s);
    if (by_gtid && dump->session->mariadb) {
        buffer_append_text(&sql, ", @slave_connect_state = ");
        mysql_quote_text(&sql, by_gtid->gtids);
    }
    return mysql_client_execute(dump->session->client, buffer_str(&sql), err);
}

static bool close_gaps(CdcSession *session, GtidSet *set, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    CLEANUP(buffer_free) Buffer before = {0};
    CLEANUP(buffer_free) Buffer after = {0};
    gtid_set_format(&before, set);
    MysqlRow purged;
    TRY(mysql_client_fetch_row(session->client, arena, STR("SELECT @@global.gtid_purged"), 1,
                               &purged, err));
    TRY(gtid_set_parse(set, purged.values[0], err));
    gtid_set_close_gaps(set);
    gtid_set_format(&after, set);
    if (!str_equal(buffer_str(&before), buffer_str(&after)))
        log_warning("passing over gaps in the GTIDs: '%s' counts as '%s'", buffer_c_string(&before),
                    buffer_c_string(&after));
    return true;
}

static bool encode_gtids(CdcSession *session, Str text, Buffer *out, Error *err) {
    CLEANUP(gtid_set_free) GtidSet set = {0};
    TRY(gtid_set_parse(&set, text, err));
    if (session->config->tolerates_holes)
        TRY(close_gaps(session, &set, err));
    gtid_set_encode(out, &set);
    return true;
}

static bool fail_unfindable(const LogPosition *from, Error *err) {
    error_set(err, (Span){0}, "%s",
              from->file.len
                  ? "this is not the server that the position is from, and without "
                    "GTIDs the position means nothing here"
                  : "the position is a set of GTIDs, and the server's gtid_mode is not ON");
    return WITH_HINT(err, "Connect to the same server, or start the job without its checkpoint.");
}

bool log_dump_start(LogDump *dump, const LogPosition *from, bool follows, Error *err) {
    CdcSession *session = dump->session;
    const CdcConfig *config = session->config;
    if (config->heartbeat_ms && !config->mysql.socket_timeout_ms)
        session->mysql.socket_timeout_ms =
            MAX(HEARTBEATS_MISSED * config->heartbeat_ms, LEAST_SILENCE_MS);
    TRY(cdc_session_connect(session, err));
    if (follows && !dump->server_id)
        TRY(claim_id(dump, err));
    bool by_file =
        from->file.len && from->server == session->identity && from->offset <= UINT32_MAX;
    // MySQL checks a set against its log, so it notices a log that was reset.
    bool by_gtid = from->has_gtids && (session->mariadb ? !by_file : session->gtid_mode);
    if (!by_file && !by_gtid)
        return fail_unfindable(from, err);
    dump->checksums = session->checksums;
    dump->file.len = 0;
    TRY(prepare_session(dump, by_gtid ? from : NULL, err));
    CLEANUP(buffer_free) Buffer gtids = {0};
    if (by_gtid && !session->mariadb)
        TRY(encode_gtids(session, from->gtids, &gtids, err));
    MysqlDump request = {.server_id = follows ? dump->server_id : 0,
                         .file = by_gtid ? "" : from->file.data,
                         .offset = by_gtid ? 4 : (uint32_t)MAX(from->offset, 4),
                         .gtids = buffer_str(&gtids),
                         .stops_at_end = !follows,
                         .annotations = dump->wants_queries && session->mariadb};
    return mysql_client_start_dump(session->client, &request, err);
}

static bool explain_refusal(LogDump *dump, Error *err) {
    unsigned code = mysql_client_error_code(dump->session->client);
    if (code == ERROR_SAME_ID || (code == ERROR_BAD_DUMP && strstr(err->message, "same server_"))) {
        err->retryable = !dump->session->config->server_id_given; // Then another id will do.
        error_hint(err, "Something else reads as replica %u. Give each job its own 'server-id'.",
                   dump->server_id);
        release_id(dump);
    } else if (code == ERROR_BAD_DUMP) {
        error_hint(err, "That position was purged from the binary log, or is not the start of an "
                        "event. Start the job without its checkpoint, and keep logs for longer.");
    } else if (code == ERROR_NO_PRIVILEGE || code == ERROR_DENIED) {
        error_hint(err, "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* to the account.");
    }
    return false;
}

static bool note_place(LogDump *dump, const Event *event, Error *err) {
    if (event->type == EVENT_ROTATE) {
        ByteReader reader = {event->body, 0};
        TRY(byte_reader_le(&reader, 8, &dump->offset, err));
        dump->file.len = 0;
        buffer_append_str(&dump->file, str_slice(event->body, reader.offset, event->body.len));
        return true;
    }
    if (event->end == 0 || event->type == EVENT_FORMAT ||
        (event->type == EVENT_HEARTBEAT && !str_equal(event->body, buffer_str(&dump->file))))
        return true;
    // An event's own offset wraps at 4 GiB; one that seems to go a little back is a repeated one.
    uint32_t step = event->end - (uint32_t)dump->offset;
    if (step <= INT32_MAX)
        dump->offset += step;
    return true;
}

bool log_dump_next(LogDump *dump, Event *event, Error *err) {
    Str bytes;
    if (!mysql_client_next_event(dump->session->client, &bytes, err))
        return explain_refusal(dump, err);
    *event = (Event){0};
    return bytes.len == 0 ||
           (event_parse(bytes, &dump->checksums, event, err) && note_place(dump, event, err));
}

bool log_dump_has_input(const LogDump *dump) {
    return mysql_client_has_input(dump->session->client);
}

bool log_files_list(CdcSession *session, Arena *arena, StrList *files, Error *err) {
    MysqlRows rows;
    TRY(mysql_client_fetch_all(session->client, arena, STR("SHOW BINARY LOGS"), &rows, err));
    *files = (StrList){0};
    for (size_t i = 0; i < rows.count; i++)
        ARRAY_PUSH(arena, files, rows.items[i].values[0]);
    return files->count > 0 || FAIL(err, "the server lists no binary log");
}
