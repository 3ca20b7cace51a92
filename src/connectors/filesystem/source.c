// source.c: a table's files, one after another, with several pieces being decoded at a time. Its
// state is the files that are finished, and the place in the one that is not.
#include "base/clock.h"
#include "base/hash_map.h"
#include "connectors/filesystem/check.h"
#include "connectors/filesystem/listing.h"
#include "connectors/filesystem/scan.h"
#include "runtime/state_version.h"
#include "runtime/work_queue.h"

enum { STATE_VERSION = 1, PIECES_IN_FLIGHT = 4, MARK_LISTED = 1 };

typedef struct {
    Operator base;
    const FileTable *table;
    Scan *scan;
    WorkQueue *pieces;

    Arena *listing_arena;
    StrList listing;
    size_t listed; // How many of those have been opened or passed over.
    int64_t next_listing_ms;

    HashMap *finished; // Paths. The stamp is when one was found to be gone, or 0.
    Buffer current;    // The path of the file that is partly emitted, if one is.
    FilePlace place;
} FileSource;

static MapEntry *mark_finished(FileSource *source, Str path) {
    if (!source->finished)
        source->finished = hash_map_new();
    return hash_map_obtain(source->finished, path, hash_bytes(path), 0, NULL);
}

static bool is_finished(const FileSource *source, Str path) {
    return source->finished && hash_map_find(source->finished, path, hash_bytes(path));
}

static bool source_restore(Operator *self, ByteReader *state, Error *err) {
    FileSource *source = (FileSource *)self;
    FilePlace *place = &source->place;
    Str path;
    TRY(state_version_check(state, STATE_VERSION, err));
    TRY(byte_reader_sized(state, &path, err));
    buffer_append_str(&source->current, path);
    TRY(byte_reader_varint(state, &place->offset, err));
    TRY(byte_reader_varint(state, &place->lines, err));
    TRY(byte_reader_varint(state, &place->tail_length, err));
    TRY(byte_reader_varint(state, &place->tail_hash, err));
    while (byte_reader_left(state) > 0) {
        uint64_t gone_ms;
        TRY(byte_reader_sized(state, &path, err));
        TRY(byte_reader_varint(state, &gone_ms, err));
        mark_finished(source, path)->stamp = (int64_t)gone_ms;
    }
    return true;
}

// Pieces in flight lie beyond the place, so a barrier need not wait for them.
static bool source_snapshot(Operator *self, uint64_t epoch, Buffer *out, Error *err) {
    FileSource *source = (FileSource *)self;
    buffer_append_varint(out, STATE_VERSION);
    buffer_append_sized(out, buffer_str(&source->current));
    buffer_append_varint(out, source->place.offset);
    buffer_append_varint(out, source->place.lines);
    buffer_append_varint(out, source->place.tail_length);
    buffer_append_varint(out, source->place.tail_hash);
    size_t cursor = 0;
    for (MapEntry *entry; source->finished && (entry = hash_map_next(source->finished, &cursor));) {
        buffer_append_sized(out, map_entry_key(entry));
        buffer_append_varint(out, (uint64_t)entry->stamp);
    }
    return true;
}

static void decode_piece(Operator *owner, size_t thread, void *item) {
    piece_decode(item);
}

static void discard_piece(void *item) {
    Piece *piece = item;
    piece_free(&piece);
}

// Not at once: a file that is moved away and back, or a disk that is mounted late, would repeat
// rows.
static void forget_removed_files(FileSource *source) {
    for (size_t i = 0; i < source->listing.count; i++) {
        Str path = source->listing.items[i];
        MapEntry *entry = hash_map_find(source->finished, path, hash_bytes(path));
        if (entry)
            entry->marks = MARK_LISTED;
    }
    int64_t now_ms = clock_epoch_ms();
    ARRAY(MapEntry *) forgotten = {0};
    size_t cursor = 0;
    for (MapEntry *entry; (entry = hash_map_next(source->finished, &cursor)); entry->marks = 0) {
        if (entry->marks == MARK_LISTED)
            entry->stamp = 0;
        else if (entry->stamp == 0)
            entry->stamp = now_ms;
        else if (now_ms - entry->stamp >= source->table->forget_after_ms)
            ARRAY_PUSH(source->listing_arena, &forgotten, entry);
    }
    for (size_t i = 0; i < forgotten.count; i++)
        hash_map_remove(source->finished, forgotten.items[i]);
}

static bool list_files(FileSource *source, Error *err) {
    arena_free(&source->listing_arena);
    source->listing_arena = arena_new();
    source->listing = (StrList){0};
    source->listed = 0;
    source->next_listing_ms = clock_after_ms(source->table->monitor_interval_ms);
    TRY(listing_find(source->listing_arena, source->table, &source->listing, err));
    if (source->finished && source->table->forget_after_ms > 0)
        forget_removed_files(source);
    return true;
}

static bool source_open(Operator *self, Error *err) {
    FileSource *source = (FileSource *)self;
    source->table = self->node->config;
    source->scan = scan_new(source->table, self->node->projection, &self->node->schema, self);
    source->pieces =
        work_queue_new(self, (WorkClass){WORK_SHARED_POOL, decode_piece, discard_piece});
    TRY(list_files(source, err));
    Str current = buffer_str(&source->current);
    for (size_t i = 0; i < source->listing.count; i++)
        if (str_equal(source->listing.items[i], current))
            source->listing.items[i].len = 0;
    return current.len == 0 || scan_open_file(source->scan, current, source->place, err);
}

static bool open_next_file(FileSource *source, Error *err) {
    while (source->listed < source->listing.count) {
        Str path = source->listing.items[source->listed++];
        if (path.len > 0 && !is_finished(source, path))
            return scan_open_file(source->scan, path, (FilePlace){0}, err);
    }
    return true;
}

static bool read_ahead(FileSource *source, Error *err) {
    while (work_queue_length(source->pieces) < PIECES_IN_FLIGHT) {
        if (!scan_has_file(source->scan))
            TRY(open_next_file(source, err));
        if (!scan_has_file(source->scan))
            break;
        Piece *piece;
        TRY(scan_read(source->scan, &piece, err));
        work_queue_give(source->pieces, piece);
    }
    return true;
}

static bool emit_piece(FileSource *source, Piece *piece, Error *err) {
    Accepted accepted;
    TRY(scan_accept(source->scan, piece, &accepted, err));
    CLEANUP(batch_free) Batch *batch = accepted.batch;
    source->current.len = 0;
    source->place = (FilePlace){0};
    if (accepted.ends_file) {
        mark_finished(source, accepted.path);
    } else {
        buffer_append_str(&source->current, accepted.path);
        source->place = accepted.place;
    }
    return operator_emit(&source->base, batch, err);
}

static bool source_poll(Operator *self, SourceProgress *progress, Error *err) {
    FileSource *source = (FileSource *)self;
    TRY(read_ahead(source, err));
    CLEANUP(piece_free) Piece *piece = work_queue_await(source->pieces);
    progress->status = SOURCE_READY;
    if (piece)
        return emit_piece(source, piece, err);
    if (source->table->monitor_interval_ms == 0) {
        progress->status = SOURCE_ENDED;
        return true;
    }
    int64_t wait_ms = source->next_listing_ms - clock_steady_ms();
    if (wait_ms <= 0)
        return list_files(source, err);
    progress->status = SOURCE_WAITING;
    operator_wake_after(self, wait_ms);
    return true;
}

static void source_close(Operator *self) {
    FileSource *source = (FileSource *)self;
    work_queue_free(&source->pieces);
    scan_free(&source->scan);
    arena_free(&source->listing_arena);
    hash_map_free(&source->finished);
    buffer_free(&source->current);
}

const OperatorClass file_source_class = {
    .name = "FileSource",
    .size = sizeof(FileSource),
    .restore = source_restore,
    .check = file_check_source,
    .open = source_open,
    .poll = source_poll,
    .snapshot = source_snapshot,
    .close = source_close,
};
