// exchange.h: a task's way out, to the instances of the node that reads it.
#pragma once

#include "runtime/graph.h"
#include "runtime/inbox.h"

typedef struct {
    const Node *consumer; // NULL after a sink.
    bool is_second;       // It feeds the consumer's `push_second`.
    Inbox **inboxes;      // One for each of its instances.
    size_t channel;       // This task's, in each of them.
    size_t next_instance; // Rows with no key to hash go to each in turn.
} Exchange;

// These return false if the job was cancelled.
MUST_USE bool exchange_send(Exchange *exchange, const Batch *batch, Changelog changelog);
MUST_USE bool exchange_broadcast(Exchange *exchange, Message message);
