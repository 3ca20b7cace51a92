#include "runtime/work_queue.h"

#include "base/thread.h"
#include "runtime/task.h"

typedef struct Work {
    struct Work *next;
    void *item;
    bool done;
} Work;

typedef struct {
    WorkQueue *queue;
    size_t number;
    uv_thread_t thread;
} Worker;

struct WorkQueue {
    Operator *owner;
    WorkClass class;
    uv_mutex_t lock;
    uv_cond_t has_work;
    uv_cond_t progressed;
    Work *oldest;
    Work *newest;
    Work *unstarted; // The oldest that no thread has begun; all after it wait too.
    size_t length;
    size_t unfinished;
    size_t pool_requests; // That have not run yet.
    bool closing;
    size_t worker_count;
    Worker workers[];
};

WorkQueue *work_queue_new(Operator *owner, WorkClass class) {
    WorkQueue *queue = memory_alloc(sizeof *queue + class.threads * sizeof(Worker));
    queue->owner = owner;
    queue->class = class;
    uv_mutex_init(&queue->lock);
    uv_cond_init(&queue->has_work);
    uv_cond_init(&queue->progressed);
    return queue;
}

// Under the lock, which it lets go of while the item runs.
static void run_next(WorkQueue *queue, size_t thread) {
    Work *work = queue->unstarted;
    queue->unstarted = work->next;
    uv_mutex_unlock(&queue->lock);
    queue->class.run(queue->owner, thread, work->item);
    uv_mutex_lock(&queue->lock);
    work->done = true;
    queue->unfinished--;
    if (work == queue->oldest) {
        uv_cond_broadcast(&queue->progressed);
        operator_wake(queue->owner);
    }
}

static void worker_main(void *context) {
    const Worker *worker = context;
    WorkQueue *queue = worker->queue;
    uv_mutex_lock(&queue->lock);
    while (!queue->closing) {
        if (queue->unstarted)
            run_next(queue, worker->number);
        else
            uv_cond_wait(&queue->has_work, &queue->lock);
    }
    uv_mutex_unlock(&queue->lock);
}

static void run_in_pool(uv_work_t *request) {
    WorkQueue *queue = request->data;
    uv_mutex_lock(&queue->lock);
    if (!queue->closing)
        run_next(queue, 0);
    queue->pool_requests--;
    if (queue->closing)
        uv_cond_broadcast(&queue->progressed);
    uv_mutex_unlock(&queue->lock);
}

static void free_request(uv_work_t *request, int status) {
    free(request);
}

static void find_a_thread(WorkQueue *queue) {
    if (queue->class.threads == WORK_SHARED_POOL) {
        uv_work_t *request = memory_alloc(sizeof *request);
        request->data = queue;
        queue->pool_requests++;
        uv_queue_work(&queue->owner->task->loop, request, run_in_pool, free_request);
    } else if (queue->worker_count < MIN(queue->unfinished, queue->class.threads)) {
        Worker *worker = &queue->workers[queue->worker_count];
        *worker = (Worker){.queue = queue, .number = queue->worker_count++};
        thread_start(&worker->thread, worker_main, worker);
    } else {
        uv_cond_signal(&queue->has_work);
    }
}

void work_queue_give(WorkQueue *queue, void *item) {
    Work *work = memory_alloc(sizeof *work);
    work->item = item;
    uv_mutex_lock(&queue->lock);
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = work;
    queue->newest = work;
    if (!queue->unstarted)
        queue->unstarted = work;
    queue->length++;
    queue->unfinished++;
    find_a_thread(queue);
    uv_mutex_unlock(&queue->lock);
}

size_t work_queue_length(const WorkQueue *queue) {
    return queue->length;
}

static void *pop(WorkQueue *queue) {
    Work *work = queue->oldest;
    void *item = work->item;
    queue->oldest = work->next;
    queue->length--;
    free(work);
    // The next one was not the oldest when it finished, so it woke nobody.
    if (queue->oldest && queue->oldest->done)
        operator_wake(queue->owner);
    return item;
}

void *work_queue_take(WorkQueue *queue) {
    uv_mutex_lock(&queue->lock);
    void *item = queue->oldest && queue->oldest->done ? pop(queue) : NULL;
    uv_mutex_unlock(&queue->lock);
    return item;
}

void *work_queue_await(WorkQueue *queue) {
    uv_mutex_lock(&queue->lock);
    while (queue->oldest && !queue->oldest->done) {
        activity_spend(SPENT_BLOCKED);
        uv_cond_wait(&queue->progressed, &queue->lock);
        activity_spend(SPENT_BUSY);
    }
    void *item = queue->oldest ? pop(queue) : NULL;
    uv_mutex_unlock(&queue->lock);
    return item;
}

void work_queue_free(WorkQueue **slot) {
    WorkQueue *queue = *slot;
    if (!queue)
        return;
    uv_mutex_lock(&queue->lock);
    queue->closing = true;
    uv_cond_broadcast(&queue->has_work);
    while (queue->pool_requests > 0)
        uv_cond_wait(&queue->progressed, &queue->lock);
    uv_mutex_unlock(&queue->lock);
    for (size_t i = 0; i < queue->worker_count; i++)
        uv_thread_join(&queue->workers[i].thread);
    while (queue->oldest) {
        void *item = pop(queue);
        if (queue->class.discard)
            queue->class.discard(item);
    }
    uv_cond_destroy(&queue->progressed);
    uv_cond_destroy(&queue->has_work);
    uv_mutex_destroy(&queue->lock);
    free(queue);
    *slot = NULL;
}
