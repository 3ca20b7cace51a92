// store.h: one job's checkpoints, in one SQLite file. Each checkpoint is one transaction, which
// replaces the operators' states, adds the changes to keyed tables, and compacts a few key groups.
// One thread at a time may use a store.
#pragma once

#include "base/hash_map.h"
#include "state/snapshot.h"

typedef struct Store Store;

typedef struct {
    uint64_t state_id;
    uint64_t state_meaning;
    uint64_t query_meaning;
    Str name;
    bool has_state;
} StoredNode;

typedef ARRAY(StoredNode) StoredNodes;

typedef struct {
    Str path;
    Str job_id;
    uint64_t epoch; // 0 before the first checkpoint.
    uint64_t fingerprint;
    bool finished;
    uint64_t settled_epoch; // The last whose sinks are known to have committed.
    StoredNodes nodes;      // As they were when the store was opened.
} StoreSummary;

MUST_USE bool store_open(Str path, Store **out, Error *err); // Creates it if it is missing.
void store_free(Store **store);
const StoreSummary *store_summary(const Store *store);

// Says what job is about to run, which the next checkpoint records. That also drops the state of
// all other nodes. The list must outlive the store.
void store_adopt(Store *store, uint64_t fingerprint, StoredNodes nodes);

typedef bool (*OperatorStateVisitor)(void *context, const OperatorState *state, Error *err);
MUST_USE bool store_read_operator(Store *store, uint64_t state_id, OperatorStateVisitor visit,
                                  void *context, Error *err);
MUST_USE bool store_read_group(Store *store, GroupId group, HashMap *into, Error *err);

// Durable on return. It writes nothing if nothing has changed. After a failure, only free the
// store.
MUST_USE bool store_write(Store *store, uint64_t epoch, const Snapshot *snapshots, size_t count,
                          Error *err);
// The job has finished or stopped, and its sinks have committed the last checkpoint.
MUST_USE bool store_mark_settled(Store *store, bool finished, Error *err);
