// work_queue.h: work done on other threads and taken back in the order it was given. The owner is
// woken as items finish, and bounds the queue by taking before it gives. Call these from its task.
#pragma once

#include "runtime/operator.h"

typedef struct WorkQueue WorkQueue;

// With this many threads, the queue uses libuv's shared pool: for computing, never for waiting.
enum { WORK_SHARED_POOL = 0 };

typedef struct {
    size_t threads; // Threads of its own start when first needed.
    // `thread` counts from 0, so that each can have its own connection. It is 0 in the shared pool.
    void (*run)(Operator *owner, size_t thread, void *item);
    void (*discard)(void *item); // Frees one that is left when the queue is freed.
} WorkClass;

WorkQueue *work_queue_new(Operator *owner, WorkClass class);
void work_queue_free(WorkQueue **slot); // Waits for running items, and starts no more.

void work_queue_give(WorkQueue *queue, void *item);
size_t work_queue_length(const WorkQueue *queue); // Given and not yet taken.
void *work_queue_take(WorkQueue *queue);          // The oldest item if it is done, else NULL.
void *work_queue_await(WorkQueue *queue);         // Waits for the oldest; NULL if there is none.
