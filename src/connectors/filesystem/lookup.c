// lookup.c: files as a lookup table. They can only be scanned, so the join holds all of their rows.
#include <stdatomic.h>

#include "connectors/filesystem/listing.h"
#include "connectors/filesystem/scan.h"

typedef struct {
    LookupReader base;
    atomic_bool interrupted;
} FileLookup;

static LookupReader *lookup_create(const LookupRequest *request) {
    FileLookup *lookup = memory_alloc(sizeof *lookup);
    lookup->base.request = request;
    return &lookup->base;
}

static bool lookup_open(LookupReader *self, Error *err) {
    CLEANUP(arena_free) Arena *scratch = arena_new();
    StrList paths = {0};
    return listing_find(scratch, self->request->config, &paths, err);
}

static bool visit_piece(Scan *scan, BatchVisitor visit, void *context, Error *err) {
    CLEANUP(piece_free) Piece *piece = NULL;
    Accepted accepted;
    TRY(scan_read(scan, &piece, err));
    piece_decode(piece);
    TRY(scan_accept(scan, piece, &accepted, err));
    CLEANUP(batch_free) Batch *batch = accepted.batch;
    return batch->rows == 0 || visit(context, batch, err);
}

static bool lookup_scan(LookupReader *self, BatchVisitor visit, void *context, Error *err) {
    const LookupRequest *request = self->request;
    CLEANUP(arena_free) Arena *scratch = arena_new();
    CLEANUP(scan_free)
    Scan *scan = scan_new(request->config, request->columns, &request->schema, NULL);
    StrList paths = {0};
    TRY(listing_find(scratch, request->config, &paths, err));
    for (size_t i = 0; i < paths.count; i++) {
        TRY(scan_open_file(scan, paths.items[i], (FilePlace){0}, err));
        while (scan_has_file(scan)) {
            if (((FileLookup *)self)->interrupted)
                return FAIL(err, "reading \"%s\" was interrupted", paths.items[i].data);
            TRY(visit_piece(scan, visit, context, err));
        }
    }
    return true;
}

static void lookup_interrupt(LookupReader *self) {
    ((FileLookup *)self)->interrupted = true;
}

static void lookup_destroy(LookupReader *self) {
    free(self);
}

const LookupClass file_lookup_class = {
    .create = lookup_create,
    .open = lookup_open,
    .scan = lookup_scan,
    .interrupt = lookup_interrupt,
    .destroy = lookup_destroy,
};
