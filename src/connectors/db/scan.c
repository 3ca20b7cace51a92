// The state is a version, a byte that is 1 once the scan has ended, and an SQL condition that holds
// for the rows that have yet to be emitted. The condition is empty before the first row.
#include "connectors/db/scan.h"

#include <inttypes.h>

#include "base/log.h"
#include "connectors/db/rows.h"
#include "connectors/db/statement.h"
#include "connectors/db/table.h"
#include "runtime/feed.h"
#include "runtime/state_version.h"

enum { STATE_VERSION = 1, FEED_BYTES = 8 << 20 };

typedef struct {
    Operator base;
    DbConnection connection;
    Arena *arena;
    DbBinding output; // The projection, and then each column of `order` as a literal.
    DbColumns order;  // Empty unless the scan can resume.
    Buffer query;
    Feed *feed;
    Buffer unread; // The condition.
    bool has_emitted;
    bool has_ended;
} Scan;

static bool scan_restore(Operator *self, ByteReader *state, Error *err) {
    Scan *scan = (Scan *)self;
    uint64_t has_ended;
    Str unread;
    TRY(state_version_check(state, STATE_VERSION, err));
    TRY(byte_reader_le(state, 1, &has_ended, err) && byte_reader_sized(state, &unread, err));
    scan->has_ended = has_ended;
    buffer_append_str(&scan->unread, unread);
    return true;
}

static bool scan_snapshot(Operator *self, uint64_t epoch, Buffer *out, Error *err) {
    const Scan *scan = (Scan *)self;
    buffer_append_varint(out, STATE_VERSION);
    buffer_append_le(out, scan->has_ended, 1);
    buffer_append_sized(out, buffer_str(&scan->unread));
    return true;
}

static bool gives_total_order(const DbColumns *key) {
    for (size_t i = 0; i < key->count; i++)
        if (!key->items[i] || !key->items[i]->not_null || !key->items[i]->selected_literal.len)
            return false;
    return true;
}

static bool choose_order(Scan *scan, const DbTable *table, Error *err) {
    if (!operator_state_folder(&scan->base))
        return true;
    for (size_t i = 0; i < table->unique_keys.count; i++) {
        if (gives_total_order(&table->unique_keys.items[i])) {
            scan->order = table->unique_keys.items[i];
            return true;
        }
    }
    if (scan->unread.len)
        return FAIL(err, "table %s has lost the key by which its scan was to resume",
                    table->quoted.data);
    log_notice("table %s has no key by which a scan could resume, so checkpoints, and a stop, wait "
               "until it has been read",
               table->quoted.data);
    return true;
}

static bool append_bounds(Scan *scan, const DbTable *table, Error *err) {
    const DbScanConfig *config = scan->base.node->config;
    if (config->bounded_column.count == 0)
        return true;
    DbBinding bounded;
    TRY(db_bind_reading(scan->arena, &config->table, table, &config->bounded_column, &bounded,
                        err));
    buffer_printf(&scan->query, " AND t.%s BETWEEN %" PRId64 " AND %" PRId64,
                  bounded.columns.items[0]->quoted.data, config->lower_bound, config->upper_bound);
    return true;
}

static bool write_query(Scan *scan, const DbTable *table, Error *err) {
    Buffer *sql = &scan->query;
    db_sql_select(sql, &scan->output);
    for (size_t i = 0; i < MAX(scan->order.count, 1); i++) {
        db_bind_computed(scan->arena, &scan->output, TYPE_VARCHAR);
        buffer_printf(sql, "%s%s", i ? ", " : "",
                      scan->order.count ? scan->order.items[i]->selected_literal.data : "NULL");
    }
    buffer_printf(sql, " FROM %s t WHERE (%s)", table->quoted.data,
                  scan->unread.len ? buffer_c_string(&scan->unread) : "1 = 1");
    TRY(append_bounds(scan, table, err));
    for (size_t i = 0; i < scan->order.count; i++)
        buffer_printf(sql, "%s t.%s", i ? "," : " ORDER BY", scan->order.items[i]->quoted.data);
    return true;
}

static bool scan_open(Operator *self, Error *err) {
    Scan *scan = (Scan *)self;
    const DbScanConfig *config = self->node->config;
    if (scan->has_ended)
        return true;
    scan->arena = arena_new();
    db_connection_init(&scan->connection, config->table.server, DB_READING);
    const DbTable *table;
    TRY(db_table_find(&scan->connection, scan->arena, &config->table, false, &table, err));
    TRY(db_bind_reading(scan->arena, &config->table, table, &self->node->projection, &scan->output,
                        err));
    TRY(choose_order(scan, table, err));
    return write_query(scan, table, err);
}

static bool hand_over(void *feed, const Batch *batch, Error *err) {
    return feed_put(feed, batch_retain(batch), batch_size(batch)) ||
           FAIL(err, "the scan was stopped");
}

static bool produce(Feed *feed, void *context, Error *err) {
    Scan *scan = context;
    DbConnection *connection = &scan->connection;
    CLEANUP(db_rows_free) DbRows rows = {scan->output, hand_over, feed};
    TRY(connection->driver->query(connection->session, buffer_c_string(&scan->query), &rows, err));
    db_disconnect(connection);
    return db_rows_flush(&rows, err);
}

static void discard(void *item) {
    Batch *batch = item;
    batch_free(&batch);
}

// For a key (a, b) that got to (1, 2):  a > 1 OR a = 1 AND (b > 2)
static void note_last_key(Scan *scan, const Batch *batch) {
    size_t first = batch->column_count - scan->order.count;
    scan->unread.len = 0;
    for (size_t i = 0; i < scan->order.count; i++) {
        const char *name = scan->order.items[i]->quoted.data;
        Str value = db_text_at(batch, batch->rows - 1, first + i);
        buffer_printf(&scan->unread, "t.%s > %.*s", name, STR_ARG(value));
        if (i + 1 < scan->order.count)
            buffer_printf(&scan->unread, " OR t.%s = %.*s AND (", name, STR_ARG(value));
    }
    for (size_t i = 1; i < scan->order.count; i++)
        buffer_append_char(&scan->unread, ')');
}

static bool emit_next(Scan *scan, bool *emitted, Error *err) {
    if (!scan->feed)
        scan->feed = feed_start(&scan->base, (FeedClass){FEED_BYTES, produce, discard}, scan);
    void *item;
    TRY(feed_take(scan->feed, &item, &scan->has_ended, err));
    if (!item)
        return true;
    CLEANUP(batch_free) Batch *batch = item;
    CLEANUP(batch_free) Batch *shown = db_batch_first_columns(batch, scan->base.node->schema.count);
    note_last_key(scan, batch);
    scan->has_emitted = *emitted = true;
    return operator_emit(&scan->base, shown, err);
}

static bool scan_poll(Operator *self, SourceProgress *progress, Error *err) {
    Scan *scan = (Scan *)self;
    bool emitted = false;
    if (!scan->has_ended)
        TRY(emit_next(scan, &emitted, err));
    if (scan->has_ended) {
        *progress = (SourceProgress){SOURCE_ENDED};
        return true;
    }
    progress->status = emitted ? SOURCE_READY : SOURCE_WAITING;
    progress->in_transaction =
        scan->has_emitted && scan->order.count == 0 && operator_state_folder(self);
    return true;
}

static void scan_interrupt(Operator *self) {
    db_interrupt(&((Scan *)self)->connection);
}

static void scan_close(Operator *self) {
    Scan *scan = (Scan *)self;
    db_interrupt(&scan->connection);
    feed_free(&scan->feed);
    db_connection_close(&scan->connection);
    buffer_free(&scan->query);
    buffer_free(&scan->unread);
    arena_free(&scan->arena);
}

const OperatorClass db_scan_class = {
    .name = "DatabaseScan",
    .size = sizeof(Scan),
    .restore = scan_restore,
    .open = scan_open,
    .poll = scan_poll,
    .snapshot = scan_snapshot,
    .interrupt = scan_interrupt,
    .close = scan_close,
};
