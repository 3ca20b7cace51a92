// The state is a version, and then for each partition its topic, sized, its number in 4 bytes, and
// `next` and `end` in 8 each.
#include "connectors/kafka/partitions.h"

#include "runtime/state_version.h"

enum { STATE_VERSION = 1 };

void kafka_partitions_free(KafkaPartitions *partitions) {
    hash_map_free(&partitions->by_name);
    arena_free(&partitions->arena);
}

static KafkaPartition *obtain(KafkaPartitions *partitions, Str topic, int32_t number) {
    if (!partitions->arena) {
        partitions->arena = arena_new();
        partitions->by_name = hash_map_new();
    }
    CLEANUP(buffer_free) Buffer name = {0};
    buffer_append_le(&name, (uint32_t)number, sizeof number);
    buffer_append_str(&name, topic);
    KafkaPartition **slot = hash_map_obtain(partitions->by_name, buffer_str(&name),
                                            hash_bytes(buffer_str(&name)), sizeof(void *), NULL)
                                ->value;
    if (*slot)
        return *slot;
    *slot = ARENA_NEW(partitions->arena, KafkaPartition);
    **slot = (KafkaPartition){str_copy(partitions->arena, topic), number, partitions->list.count,
                              RD_KAFKA_OFFSET_BEGINNING, KAFKA_NO_END};
    ARRAY_PUSH(partitions->arena, &partitions->list, *slot);
    return *slot;
}

KafkaPartition *kafka_partitions_obtain(KafkaPartitions *partitions, const char *topic,
                                        int32_t number) {
    return obtain(partitions, str_from(topic), number);
}

void kafka_partitions_pack(const KafkaPartitions *partitions, Buffer *out) {
    buffer_append_varint(out, STATE_VERSION);
    for (size_t i = 0; i < partitions->list.count; i++) {
        const KafkaPartition *partition = partitions->list.items[i];
        buffer_append_sized(out, partition->topic);
        buffer_append_le(out, (uint32_t)partition->number, 4);
        buffer_append_le(out, (uint64_t)partition->next, 8);
        buffer_append_le(out, (uint64_t)partition->end, 8);
    }
}

bool kafka_partitions_unpack(KafkaPartitions *partitions, ByteReader *state, Error *err) {
    TRY(state_version_check(state, STATE_VERSION, err));
    while (byte_reader_left(state) > 0) {
        Str topic;
        uint64_t number;
        uint64_t next;
        uint64_t end;
        TRY(byte_reader_sized(state, &topic, err) && byte_reader_le(state, 4, &number, err));
        TRY(byte_reader_le(state, 8, &next, err) && byte_reader_le(state, 8, &end, err));
        KafkaPartition *partition = obtain(partitions, topic, (int32_t)number);
        partition->next = (int64_t)next;
        partition->end = (int64_t)end;
    }
    return true;
}

// Listing.

// As in Flink, a pattern passes over Kafka's own topics.
static bool is_wanted(const KafkaTable *table, Str topic) {
    if (!table->topic_pattern)
        return true;
    Error err;
    bool matches;
    return !str_is(topic, "__consumer_offsets") && !str_is(topic, "__transaction_state") &&
           regex_matches(table->topic_pattern, topic, &matches, &err) && matches;
}

rd_kafka_resp_err_t kafka_partitions_list(KafkaClient *client, const KafkaTable *table,
                                          int timeout_ms, KafkaOffsets *out) {
    for (size_t i = 0; i < MAX(table->topics.count, 1); i++) {
        const char *name = table->topic_pattern ? NULL : table->topics.items[i].data;
        const rd_kafka_metadata_t *metadata;
        rd_kafka_resp_err_t code = kafka_client_describe(client, name, timeout_ms, &metadata);
        if (code)
            return code;
        for (int position = 0; position < metadata->topic_cnt; position++) {
            const rd_kafka_metadata_topic_t *topic = &metadata->topics[position];
            int count = is_wanted(table, str_from(topic->topic)) ? topic->partition_cnt : 0;
            for (int32_t number = 0; number < count; number++)
                if (number % table->scan.share_count == table->scan.share - 1)
                    rd_kafka_topic_partition_list_add(out, topic->topic, number);
        }
        rd_kafka_metadata_destroy(metadata);
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

void kafka_partitions_learn(KafkaPartitions *partitions, const KafkaOffsets *listed) {
    for (int i = 0; i < listed->cnt; i++)
        kafka_partitions_obtain(partitions, listed->elems[i].topic, listed->elems[i].partition);
}

typedef struct {
    KafkaPartitions *partitions;
    const KafkaTable *table;
} Listing;

static rd_kafka_resp_err_t request_listing(KafkaClient *client, void *context, int timeout_ms) {
    const Listing *listing = context;
    CLEANUP(kafka_offsets_free) KafkaOffsets *listed = rd_kafka_topic_partition_list_new(0);
    rd_kafka_resp_err_t code = kafka_partitions_list(client, listing->table, timeout_ms, listed);
    if (!code)
        kafka_partitions_learn(listing->partitions, listed);
    return code;
}

bool kafka_partitions_find(KafkaPartitions *partitions, KafkaClient *client,
                           const KafkaTable *table, Error *err) {
    CLEANUP(arena_free) Arena *arena = arena_new();
    Str action = str_format(arena, "find topic \"%s\"", table->topic_text.data);
    return kafka_client_ask(client, action.data, request_listing, &(Listing){partitions, table},
                            err);
}

// Offsets. Each step fills in those that are still unknown.

#define UNKNOWN RD_KAFKA_OFFSET_INVALID

typedef struct {
    KafkaPartitions *partitions;
    KafkaClient *client;
    bool of_ends;
    int64_t time_ms; // For request_times. RD_KAFKA_OFFSET_END stands for now.
    KafkaOffsets *asked;
} Search;

static int64_t *bound_of(const Search *search, KafkaPartition *partition) {
    return search->of_ends ? &partition->end : &partition->next;
}

static void replace(const Search *search, int64_t old, int64_t offset) {
    for (size_t i = 0; i < search->partitions->list.count; i++) {
        int64_t *bound = bound_of(search, search->partitions->list.items[i]);
        if (*bound == old)
            *bound = offset;
    }
}

static rd_kafka_resp_err_t request_times(KafkaClient *client, void *context, int timeout_ms) {
    const Search *search = context;
    for (int i = 0; i < search->asked->cnt; i++) {
        search->asked->elems[i].offset = search->time_ms;
        search->asked->elems[i].err = RD_KAFKA_RESP_ERR_NO_ERROR;
    }
    rd_kafka_resp_err_t code =
        rd_kafka_offsets_for_times(client->handle, search->asked, timeout_ms);
    for (int i = 0; !code && search->time_ms == RD_KAFKA_OFFSET_END && i < search->asked->cnt; i++)
        if (search->asked->elems[i].offset < 0) // The library left it out, for want of a leader.
            code = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    return code ? code : kafka_offsets_error(search->asked);
}

static rd_kafka_resp_err_t request_group(KafkaClient *client, void *context, int timeout_ms) {
    return kafka_request_committed(client, ((const Search *)context)->asked, timeout_ms);
}

static bool ask(Search *search, const char *action, KafkaRequest request, Error *err) {
    CLEANUP(kafka_offsets_free) KafkaOffsets *asked = rd_kafka_topic_partition_list_new(0);
    search->asked = asked;
    for (size_t i = 0; i < search->partitions->list.count; i++) {
        KafkaPartition *partition = search->partitions->list.items[i];
        if (*bound_of(search, partition) == UNKNOWN)
            rd_kafka_topic_partition_list_add(asked, partition->topic.data, partition->number);
    }
    TRY(asked->cnt == 0 || kafka_client_ask(search->client, action, request, search, err));
    for (int i = 0; i < asked->cnt; i++) {
        const rd_kafka_topic_partition_t *answer = &asked->elems[i];
        KafkaPartition *partition =
            kafka_partitions_obtain(search->partitions, answer->topic, answer->partition);
        if (answer->offset >= 0)
            *bound_of(search, partition) = answer->offset;
    }
    return true;
}

static bool ask_times(Search *search, int64_t time_ms, Error *err) {
    search->time_ms = time_ms;
    return ask(search, "look up offsets", request_times, err);
}

static bool ask_group(Search *search, Error *err) {
    return ask(search, "read the group's offsets", request_group, err);
}

static bool take_places(const Search *search, const KafkaTable *table, const KafkaBound *bound,
                        Error *err) {
    for (size_t i = 0; i < bound->places.count; i++) {
        KafkaPlace place = bound->places.items[i];
        if (place.partition % table->scan.share_count != table->scan.share - 1)
            continue;
        size_t position = (size_t)(place.partition / table->scan.share_count);
        if (position >= search->partitions->list.count)
            return FAIL(err, "topic \"%s\" has no partition %" PRId64, table->topic_text.data,
                        place.partition);
        *bound_of(search, search->partitions->list.items[position]) = place.offset;
    }
    return true;
}

static bool refuse_unknown(const Search *search, const KafkaTable *table, Error *err) {
    for (size_t i = 0; i < search->partitions->list.count; i++) {
        KafkaPartition *partition = search->partitions->list.items[i];
        if (*bound_of(search, partition) != UNKNOWN)
            continue;
        error_set(err, (Span){0}, "group \"%s\" has no offset for partition %d of topic \"%s\"",
                  table->properties.group.data, partition->number, partition->topic.data);
        if (!search->of_ends)
            error_hint(err, "Set properties.auto.offset.reset to earliest or latest, or choose "
                            "another scan.startup.mode.");
        return false;
    }
    return true;
}

// Leaves RD_KAFKA_OFFSET_END for the present end of a partition.
static bool apply_bound(Search *search, const KafkaTable *table, Error *err) {
    const KafkaBound *bound = search->of_ends ? &table->scan.end : &table->scan.start;
    Str reset = search->of_ends ? STR("none") : table->properties.offset_reset;
    int64_t otherwise = RD_KAFKA_OFFSET_END;
    if (bound->mode == KAFKA_AT_TIMESTAMP)
        TRY(ask_times(search, bound->timestamp_ms, err));
    if (bound->mode == KAFKA_AT_GROUP) {
        TRY(ask_group(search, err));
        TRY(!str_is_nocase(reset, "none") || refuse_unknown(search, table, err));
        otherwise = str_is_nocase(reset, "latest") ? otherwise : RD_KAFKA_OFFSET_BEGINNING;
    }
    if (bound->mode == KAFKA_AT_SPECIFIC) {
        TRY(take_places(search, table, bound, err));
        TRY(search->of_ends || table->properties.group.len == 0 || ask_group(search, err));
        otherwise = RD_KAFKA_OFFSET_BEGINNING;
    }
    replace(search, UNKNOWN, otherwise);
    return true;
}

static bool find_bounds(Search *search, const KafkaTable *table, Error *err) {
    for (size_t i = 0; i < search->partitions->list.count; i++)
        *bound_of(search, search->partitions->list.items[i]) = UNKNOWN;
    TRY(apply_bound(search, table, err));
    // The end is pinned down, or records that come before a crash would be passed over after it.
    replace(search, RD_KAFKA_OFFSET_END, UNKNOWN);
    return ask_times(search, RD_KAFKA_OFFSET_END, err);
}

bool kafka_partitions_find_starts(KafkaPartitions *partitions, KafkaClient *client,
                                  const KafkaTable *table, Error *err) {
    return table->scan.start.mode == KAFKA_UNBOUNDED ||
           find_bounds(&(Search){partitions, client, .of_ends = false}, table, err);
}

bool kafka_partitions_find_ends(KafkaPartitions *partitions, KafkaClient *client,
                                const KafkaTable *table, Error *err) {
    return find_bounds(&(Search){partitions, client, .of_ends = true}, table, err);
}
