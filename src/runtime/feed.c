#include "runtime/feed.h"

#include "base/clock.h"
#include "base/thread.h"

typedef struct Queued {
    struct Queued *next;
    void *item;
    size_t bytes;
} Queued;

struct Feed {
    Operator *owner;
    FeedClass class;
    void *context;
    uv_thread_t thread;
    uv_mutex_t lock;
    uv_cond_t changed;
    Queued *first;
    Queued *last;
    size_t bytes;
    bool closing;
    bool ended;
    bool failed;
    Error error;
};

static void feed_main(void *context) {
    Feed *feed = context;
    bool produced = feed->class.produce(feed, feed->context, &feed->error);
    uv_mutex_lock(&feed->lock);
    feed->ended = true;
    feed->failed = !produced;
    uv_mutex_unlock(&feed->lock);
    operator_wake(feed->owner);
}

Feed *feed_start(Operator *owner, FeedClass class, void *context) {
    Feed *feed = memory_alloc(sizeof *feed);
    feed->owner = owner;
    feed->class = class;
    feed->context = context;
    uv_mutex_init(&feed->lock);
    uv_cond_init(&feed->changed);
    thread_start(&feed->thread, feed_main, feed);
    return feed;
}

static void *pop(Feed *feed) {
    Queued *queued = feed->first;
    void *item = queued->item;
    feed->first = queued->next;
    feed->bytes -= queued->bytes;
    free(queued);
    return item;
}

void feed_free(Feed **slot) {
    Feed *feed = *slot;
    if (!feed)
        return;
    uv_mutex_lock(&feed->lock);
    feed->closing = true;
    uv_cond_broadcast(&feed->changed);
    uv_mutex_unlock(&feed->lock);
    uv_thread_join(&feed->thread);
    while (feed->first)
        feed->class.discard(pop(feed));
    uv_cond_destroy(&feed->changed);
    uv_mutex_destroy(&feed->lock);
    free(feed);
    *slot = NULL;
}

bool feed_put(Feed *feed, void *item, size_t bytes) {
    Queued *queued = memory_alloc(sizeof *queued);
    *queued = (Queued){.item = item, .bytes = bytes};
    uv_mutex_lock(&feed->lock);
    while (!feed->closing && feed->first && feed->bytes + bytes > feed->class.capacity_bytes)
        uv_cond_wait(&feed->changed, &feed->lock);
    *(feed->first ? &feed->last->next : &feed->first) = queued;
    feed->last = queued;
    feed->bytes += bytes;
    bool wanted = !feed->closing;
    uv_mutex_unlock(&feed->lock);
    operator_wake(feed->owner);
    return wanted;
}

bool feed_pause(Feed *feed, int64_t delay_ms) {
    int64_t deadline_ms = clock_after_ms(delay_ms);
    uv_mutex_lock(&feed->lock);
    bool waiting = true;
    while (waiting && !feed->closing)
        waiting = thread_wait_until(&feed->changed, &feed->lock, deadline_ms);
    bool wanted = !feed->closing;
    uv_mutex_unlock(&feed->lock);
    return wanted;
}

bool feed_take(Feed *feed, void **item, bool *ended, Error *err) {
    uv_mutex_lock(&feed->lock);
    *ended = !feed->first && feed->ended;
    *item = feed->first ? pop(feed) : NULL;
    bool failed = *ended && feed->failed;
    if (*item)
        uv_cond_broadcast(&feed->changed);
    uv_mutex_unlock(&feed->lock);
    if (failed)
        *err = feed->error;
    return !failed;
}
