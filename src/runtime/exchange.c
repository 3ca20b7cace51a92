#include "runtime/exchange.h"

#include "state/key_group.h"
#include "vector/packed_row.h"

static bool send_to(Exchange *exchange, size_t instance, Batch *owned) {
    Message message = {.kind = MESSAGE_BATCH, .batch = owned, .is_second = exchange->is_second};
    return inbox_put(exchange->inboxes[instance], exchange->channel, message);
}

static const ColumnList *key_of(const Exchange *exchange) {
    const Node *consumer = exchange->consumer;
    return exchange->is_second ? &consumer->second_key : &consumer->distribution_key;
}

static bool send_by_key(Exchange *exchange, const Batch *batch, Changelog changelog) {
    CLEANUP(arena_free) Arena *scratch = arena_new();
    size_t instances = exchange->consumer->parallelism;
    PackedKeys packed = keys_pack(scratch, batch, key_of(exchange));

    // A counting sort, which keeps each instance's rows in order.
    size_t *ends = ARENA_ARRAY(scratch, size_t, instances + 1);
    for (size_t row = 0; row < batch->rows; row++)
        ends[key_group_owner(key_group_of(packed.hashes[row]), instances) + 1]++;
    for (size_t instance = 1; instance < instances; instance++)
        ends[instance] += ends[instance - 1];
    uint32_t *rows = ARENA_ARRAY(scratch, uint32_t, batch->rows);
    for (size_t row = 0; row < batch->rows; row++)
        rows[ends[key_group_owner(key_group_of(packed.hashes[row]), instances)]++] = (uint32_t)row;

    for (size_t instance = 0; instance < instances; instance++) {
        size_t start = instance > 0 ? ends[instance - 1] : 0;
        Selection share = {rows + start, ends[instance] - start};
        if (share.count == 0)
            continue;
        Batch *part = batch_select(batch, share);
        if (changelog == CHANGELOG_RETRACT)
            batch_mend_updates(part, batch, share);
        TRY(send_to(exchange, instance, part));
    }
    return true;
}

bool exchange_send(Exchange *exchange, const Batch *batch, Changelog changelog) {
    size_t instances = exchange->consumer->parallelism;
    if (instances > 1 && key_of(exchange)->count > 0)
        return send_by_key(exchange, batch, changelog);
    return send_to(exchange, exchange->next_instance++ % instances, batch_retain(batch));
}

bool exchange_broadcast(Exchange *exchange, Message message) {
    for (size_t i = 0; exchange->consumer && i < exchange->consumer->parallelism; i++)
        TRY(inbox_put(exchange->inboxes[i], exchange->channel, message));
    return true;
}
