#include "connectors/cdc/prepared_xa.h"

#include "connectors/cdc/log_dump.h"

void prepared_xa_free(PreparedXa *prepared) {
    hash_map_free(&prepared->transactions);
}

static void store(PreparedXa *prepared, Str xid, Str records) {
    if (!prepared->transactions)
        prepared->transactions = hash_map_new();
    MapEntry *entry = hash_map_obtain(prepared->transactions, xid, hash_bytes(xid), 0, NULL);
    hash_map_set_value(prepared->transactions, entry, records);
    prepared->changed = true;
}

void prepared_xa_encode(Buffer *out, const PreparedXa *prepared) {
    size_t cursor = 0;
    for (const MapEntry *entry;
         prepared->transactions && (entry = hash_map_next(prepared->transactions, &cursor));) {
        buffer_append_sized(out, map_entry_key(entry));
        buffer_append_sized(out, map_entry_value(entry));
    }
}

bool prepared_xa_decode(PreparedXa *prepared, ByteReader *reader, Error *err) {
    while (byte_reader_left(reader) > 0) {
        Str xid, records;
        TRY(byte_reader_sized(reader, &xid, err) && byte_reader_sized(reader, &records, err));
        store(prepared, xid, records);
    }
    return true;
}

bool prepared_xa_put(PreparedXa *prepared, Transaction *transaction, Error *err) {
    if (spool_size(&transaction->events) > EVENT_MAX_SIZE)
        return FAIL(err, "a prepared XA transaction is larger than the limit of 1 GiB");
    CLEANUP(buffer_free) Buffer records = {0};
    for (size_t offset = 0; offset < spool_size(&transaction->events);) {
        Str record;
        TRY(spool_read(&transaction->events, &offset, &record, err));
        buffer_append_sized(&records, record);
    }
    store(prepared, buffer_str(&transaction->xid), buffer_str(&records));
    return true;
}

bool prepared_xa_take(PreparedXa *prepared, Transaction *transaction, bool *found, Error *err) {
    Str xid = buffer_str(&transaction->xid);
    MapEntry *entry =
        prepared->transactions ? hash_map_find(prepared->transactions, xid, hash_bytes(xid)) : NULL;
    *found = entry != NULL;
    if (!entry)
        return true;
    ByteReader reader = {map_entry_value(entry), 0};
    while (byte_reader_left(&reader) > 0) {
        Str record;
        TRY(byte_reader_sized(&reader, &record, err));
        TRY(spool_append(&transaction->events, (Str){0}, record, err));
    }
    hash_map_remove(prepared->transactions, entry);
    prepared->changed = true;
    return true;
}

typedef struct {
    LogMark commit;
    Transaction *wanted;
    bool found;
} Search;

// An id can be used again, so the last one before the commit counts.
static bool search_file(CdcSession *session, Search *search, Str file, Error *err) {
    CLEANUP(log_dump_free) LogDump dump = {session, search->wanted->keeps_queries};
    CLEANUP(transaction_free) Transaction read = {session->config, dump.wants_queries};
    CLEANUP(prepared_xa_free) PreparedXa last = {0};
    TRY(log_dump_start(&dump, &(LogPosition){session->identity, file}, false, err));
    for (;;) {
        Event event;
        TRY(log_dump_next(&dump, &event, err));
        if (event.type == 0 || !str_equal(buffer_str(&dump.file), file) ||
            log_mark(file, dump.offset) >= search->commit)
            return prepared_xa_take(&last, search->wanted, &search->found, err);
        TRY(transaction_add(&read, &event, err));
        if (read.status == TRANSACTION_XA_PREPARED &&
            str_equal(buffer_str(&read.xid), buffer_str(&search->wanted->xid)))
            TRY(prepared_xa_put(&last, &read, err));
        if (read.status != TRANSACTION_OPEN)
            transaction_reset(&read);
    }
}

static bool search_files(CdcSession *session, void *context, Error *err) {
    Search *search = context;
    CLEANUP(arena_free) Arena *arena = arena_new();
    StrList files;
    TRY(log_files_list(session, arena, &files, err));
    for (size_t i = files.count; i > 0 && !search->found; i--)
        if (log_mark(files.items[i - 1], 0) < search->commit)
            TRY(search_file(session, search, files.items[i - 1], err));
    mysql_client_disconnect(session->client);
    return true;
}

bool prepared_xa_search(CdcSession *session, LogMark commit, Transaction *transaction, Error *err) {
    Search search = {commit, transaction};
    TRY(cdc_session_run(session, search_files, &search, err));
    if (search.found)
        return true;
    error_set(err, (Span){0}, "XA transaction %s was committed, but the log with its rows is gone",
              buffer_c_string(&transaction->xid));
    return WITH_HINT(err, "Start the job again without its checkpoint.");
}
