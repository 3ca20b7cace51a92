// feed.h: a read that may block for long, on its own thread, so that its task still answers
// barriers. The thread puts items into a queue that is bounded in bytes, and the owner is woken.
#pragma once

#include "runtime/operator.h"

typedef struct Feed Feed;

typedef struct {
    size_t capacity_bytes; // An empty queue takes an item of any size.
    MUST_USE bool (*produce)(Feed *feed, void *context, Error *err); // The thread's whole life.
    void (*discard)(void *item);
} FeedClass;

Feed *feed_start(Operator *owner, FeedClass class, void *context);
// Waits for the thread, so first interrupt any read in which it may be blocked.
void feed_free(Feed **slot);

// For the thread. Takes the item and waits for room. False means: return, the feed is being freed.
MUST_USE bool feed_put(Feed *feed, void *item, size_t bytes);
bool feed_pause(Feed *feed, int64_t delay_ms); // Sleeps; false as for feed_put.

// For the owner. *item is NULL if none is ready. After the last item, it sets *ended, or fails
// with the error of `produce`.
MUST_USE bool feed_take(Feed *feed, void **item, bool *ended, Error *err);
