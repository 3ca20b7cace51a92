// An entry's stored key is the sized key followed by the rank. The map leads from a key to the root
// of a treap, whose random priorities balance it in whatever order the entries come.
#include "state/ordered_table.h"

#include "base/byte_reader.h"

typedef enum { BELOW, ABOVE } Side;

// It lies just before its entry.
typedef struct TreeNode {
    struct TreeNode *children[2];
    struct TreeNode *parent;
    uint32_t priority;
    uint32_t rank_offset; // In the entry's key.
} TreeNode;

struct OrderedTable {
    StateTable base;
    Pool nodes;
    uint64_t random;
    size_t cursor;
};

static MapEntry *entry_of(const TreeNode *node) {
    return node ? (MapEntry *)(node + 1) : NULL;
}

static TreeNode *node_of(const MapEntry *entry) {
    return (TreeNode *)entry - 1;
}

Str ordered_entry_rank(const MapEntry *entry) {
    return str_slice(map_entry_key(entry), node_of(entry)->rank_offset, entry->key_size);
}

static Str split_stored_key(Str stored, Str *rank) {
    ByteReader reader = {.input = stored};
    Str key;
    Error err;
    bool well_formed = byte_reader_sized(&reader, &key, &err);
    ASSERT(well_formed);
    *rank = str_slice(stored, reader.offset, stored.len);
    return key;
}

StateKey ordered_entry_key(const MapEntry *entry) {
    Str rank;
    return (StateKey){split_stored_key(map_entry_key(entry), &rank), entry->hash};
}

static TreeNode *outermost(TreeNode *node, Side side) {
    while (node && node->children[side])
        node = node->children[side];
    return node;
}

static TreeNode *neighbour(const TreeNode *node, Side side) {
    if (node->children[side])
        return outermost(node->children[side], !side);
    while (node->parent && node->parent->children[side] == node)
        node = node->parent;
    return node->parent;
}

MapEntry *ordered_entry_next(const MapEntry *entry) {
    return entry_of(neighbour(node_of(entry), ABOVE));
}

MapEntry *ordered_entry_previous(const MapEntry *entry) {
    return entry_of(neighbour(node_of(entry), BELOW));
}

static TreeNode **link_to(TreeNode **root, const TreeNode *node) {
    TreeNode *parent = node->parent;
    return parent ? &parent->children[parent->children[ABOVE] == node] : root;
}

static void lift_above_parent(TreeNode **root, TreeNode *node) {
    TreeNode *parent = node->parent;
    Side side = parent->children[ABOVE] == node;
    *link_to(root, parent) = node;
    node->parent = parent->parent;
    parent->children[side] = node->children[!side];
    if (parent->children[side])
        parent->children[side]->parent = parent;
    node->children[!side] = parent;
    parent->parent = node;
}

static uint32_t next_priority(OrderedTable *table) {
    table->random = table->random * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(table->random >> 32);
}

static MapEntry *obtain(OrderedTable *table, TreeNode **root, StateKey key, Str rank,
                        size_t value_size, bool *added) {
    TreeNode *parent = NULL;
    TreeNode **link = root;
    while (*link) {
        parent = *link;
        int order = str_compare(rank, ordered_entry_rank(entry_of(parent)));
        if (order == 0) {
            *added = false;
            return entry_of(parent);
        }
        link = &parent->children[order > 0];
    }

    Buffer *stored = &table->base.key;
    stored->len = 0;
    buffer_append_sized(stored, key.key);
    uint32_t rank_offset = (uint32_t)stored->len;
    buffer_append_str(stored, rank);
    MapEntry *entry =
        map_entry_new(&table->nodes, sizeof(TreeNode), buffer_str(stored), key.hash, value_size);
    table->base.bytes_outside_map += sizeof(TreeNode) + map_entry_size(entry);
    TreeNode *node = node_of(entry);
    *node =
        (TreeNode){.parent = parent, .priority = next_priority(table), .rank_offset = rank_offset};
    *link = node;
    while (node->parent && node->priority > node->parent->priority)
        lift_above_parent(root, node);
    *added = true;
    return entry;
}

static TreeNode **add_root(OrderedTable *table, StateKey key) {
    return hash_map_obtain(table->base.map, key.key, key.hash, sizeof(TreeNode *), NULL)->value;
}

static MapEntry *adopt_rank(OrderedTable *table, StateKey key, Str rank,
                            const StateRecord *record) {
    bool added;
    MapEntry *entry = obtain(table, add_root(table, key), key, rank, record->value.len, &added);
    if (added)
        state_table_note_adoption(&table->base, entry, record);
    return entry;
}

typedef struct {
    OrderedTable *table;
    StateKey key;
} KeyLoad;

static bool load_record(void *context, const StateRecord *record) {
    const KeyLoad *load = context;
    Str rank;
    if (!str_equal(split_stored_key(record->key, &rank), load->key.key))
        return false;
    adopt_rank(load->table, load->key, rank, record);
    return true;
}

static TreeNode *find_root(OrderedTable *table, StateKey key) {
    const MapEntry *holder = hash_map_find(table->base.map, key.key, key.hash);
    if (!holder && table->base.context->spill) {
        CLEANUP(buffer_free) Buffer start = {0};
        buffer_append_sized(&start, key.key);
        state_table_scan(&table->base, buffer_str(&start), load_record, &(KeyLoad){table, key});
        holder = hash_map_find(table->base.map, key.key, key.hash);
    }
    return holder ? *(TreeNode **)holder->value : NULL;
}

static void prefetch_node(const TreeNode *node) {
    __builtin_prefetch(node);
    map_entry_prefetch(entry_of(node));
}

void ordered_table_prefetch(const OrderedTable *table, const StateKey *keys, size_t count) {
    state_table_prefetch(&table->base, keys, count);
    for (size_t i = 0; i < count; i++) {
        const MapEntry *holder = hash_map_guess(table->base.map, keys[i].hash);
        if (holder)
            prefetch_node(*(TreeNode **)holder->value);
    }
}

MapEntry *ordered_table_change(OrderedTable *table, StateKey key, Str rank, size_t value_size,
                               bool *added) {
    if (table->base.context->spill)
        find_root(table, key);
    bool ignored;
    MapEntry *entry =
        obtain(table, add_root(table, key), key, rank, value_size, added ? added : &ignored);
    state_table_note_change(&table->base, entry);
    return entry;
}

void ordered_table_touch(OrderedTable *table, MapEntry *entry) {
    state_table_note_change(&table->base, entry);
}

void ordered_table_set_value(OrderedTable *table, MapEntry *entry, Str value) {
    table->base.bytes_outside_map += map_entry_set_value(&table->nodes, entry, value);
    state_table_note_change(&table->base, entry);
}

void ordered_table_append_value(OrderedTable *table, MapEntry *entry, Str more) {
    table->base.bytes_outside_map += map_entry_append_value(&table->nodes, entry, more);
    state_table_note_change(&table->base, entry);
}

static void free_node(OrderedTable *table, TreeNode *node) {
    table->base.bytes_outside_map -= sizeof(TreeNode) + map_entry_size(entry_of(node));
    map_entry_free(&table->nodes, entry_of(node), sizeof(TreeNode));
}

void ordered_table_remove(OrderedTable *table, MapEntry *entry) {
    TreeNode *node = node_of(entry);
    MapEntry *holder = NULL; // Only the root's removal needs it.
    if (!node->parent)
        holder = hash_map_find(table->base.map, ordered_entry_key(entry).key, entry->hash);
    TreeNode **root = holder ? holder->value : NULL;
    TreeNode **children = node->children;
    while (children[BELOW] && children[ABOVE])
        lift_above_parent(root, children[children[ABOVE]->priority > children[BELOW]->priority]);
    TreeNode *child = children[BELOW] ? children[BELOW] : children[ABOVE];
    *link_to(root, node) = child;
    if (child)
        child->parent = node->parent;
    if (root && !*root)
        hash_map_remove(table->base.map, holder);
    state_table_note_removal(&table->base, entry);
    free_node(table, node);
}

void ordered_table_remove_all(OrderedTable *table, StateKey key) {
    MapEntry *next = ordered_table_first(table, key);
    for (MapEntry *entry; (entry = next);) {
        next = ordered_entry_next(entry);
        ordered_table_remove(table, entry);
    }
}

MapEntry *ordered_table_first(OrderedTable *table, StateKey key) {
    return entry_of(outermost(find_root(table, key), BELOW));
}

MapEntry *ordered_table_last(OrderedTable *table, StateKey key) {
    return entry_of(outermost(find_root(table, key), ABOVE));
}

// The entry with that rank, or else the closest on one side of it.
static MapEntry *nearest(OrderedTable *table, StateKey key, Str rank, Side side) {
    TreeNode *best = NULL;
    for (TreeNode *node = find_root(table, key); node;) {
        int order = str_compare(ordered_entry_rank(entry_of(node)), rank);
        if (order == 0)
            return entry_of(node);
        Side lies = order > 0 ? ABOVE : BELOW;
        if (lies == side)
            best = node;
        node = node->children[!lies];
    }
    return entry_of(best);
}

MapEntry *ordered_table_ceiling(OrderedTable *table, StateKey key, Str rank) {
    return nearest(table, key, rank, ABOVE);
}

MapEntry *ordered_table_floor(OrderedTable *table, StateKey key, Str rank) {
    return nearest(table, key, rank, BELOW);
}

MapEntry *ordered_table_find(OrderedTable *table, StateKey key, Str rank) {
    MapEntry *entry = nearest(table, key, rank, ABOVE);
    return entry && str_equal(ordered_entry_rank(entry), rank) ? entry : NULL;
}

MapEntry *ordered_table_any(OrderedTable *table) {
    if (hash_map_count(table->base.map) == 0)
        state_table_load_some(&table->base);
    const MapEntry *holder = hash_map_any(table->base.map, &table->cursor);
    return holder ? entry_of(outermost(*(TreeNode **)holder->value, BELOW)) : NULL;
}

static MapEntry *adopt(StateTable *base, const StateRecord *record) {
    OrderedTable *table = (OrderedTable *)base;
    Str rank;
    StateKey key = {split_stored_key(record->key, &rank)};
    key.hash = key_group_force(hash_bytes(key.key), record->key_group);
    if (base->context->spill)
        find_root(table, key);
    return adopt_rank(table, key, rank, record);
}

static void remove_entry(StateTable *table, MapEntry *entry) {
    ordered_table_remove((OrderedTable *)table, entry);
}

static void visit_entries(StateTable *table, EntryVisitor visit, void *context) {
    size_t cursor = 0;
    for (const MapEntry *holder; (holder = hash_map_next(table->map, &cursor));)
        for (TreeNode *node = outermost(*(TreeNode **)holder->value, BELOW); node;
             node = neighbour(node, ABOVE))
            visit(context, entry_of(node));
}

static void clear(StateTable *table) {
    pool_clear(&((OrderedTable *)table)->nodes);
    table->bytes_outside_map = 0;
    hash_map_clear(table->map);
}

const StateTableClass ordered_table_class = {
    .size = sizeof(OrderedTable),
    .adopt = adopt,
    .remove = remove_entry,
    .visit = visit_entries,
    .clear = clear,
};
