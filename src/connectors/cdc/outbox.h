// outbox.h: batches on their way out of the sources, in order, and as fast as a rate limit allows.
#pragma once

#include "connectors/cdc/source.h"

// Start with only the first member set.
typedef struct {
    Operator *owner; // Which is woken when more may be sent.
    Buffer parcels;
    size_t next;      // The first parcel that is not wholly sent, and
    size_t rows_sent; // how much of it is.
} Outbox;

void outbox_free(Outbox *outbox);
bool outbox_is_empty(const Outbox *outbox);
// Takes the batch. The time is that of its last change, or 0 for rows of the snapshot.
void outbox_add(Outbox *outbox, const Outlet *outlet, Batch *batch, int64_t time_s);
MUST_USE bool outbox_send(Outbox *outbox, Error *err); // As much as may go now.
