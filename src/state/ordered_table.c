// A row's key is the sized key followed by the rank. The index is a treap for each key, with a
// row's hash as its priority, so it is balanced in whatever order the entries come.
#include "state/ordered_table.h"

#include "base/buffer.h"
#include "base/byte_reader.h"
#include "state/key_group.h"

typedef enum { BELOW, ABOVE } Side;

typedef struct TreeNode {
    MapEntry *row;
    struct TreeNode *children[2];
} TreeNode;

struct OrderedTable {
    KeyedTable *rows;
    HashMap *roots; // From a key to its TreeNode *.
    Buffer row_key;
};

static uint32_t priority(const TreeNode *node) {
    return (uint32_t)node->row->hash;
}

static Side side_of(const MapEntry *row, const TreeNode *node) {
    return str_compare(map_entry_key(row), map_entry_key(node->row)) < 0 ? BELOW : ABOVE;
}

// Lifts a child above its parent.
static void rotate(TreeNode **link, Side side) {
    TreeNode *parent = *link;
    TreeNode *child = parent->children[side];
    parent->children[side] = child->children[!side];
    child->children[!side] = parent;
    *link = child;
}

static void tree_insert(TreeNode **link, MapEntry *row) {
    if (!*link) {
        *link = memory_alloc(sizeof(TreeNode));
        (*link)->row = row;
        return;
    }
    Side side = side_of(row, *link);
    tree_insert(&(*link)->children[side], row);
    if (priority((*link)->children[side]) > priority(*link))
        rotate(link, side);
}

static void tree_remove(TreeNode **link, const MapEntry *row) {
    while ((*link)->row != row)
        link = &(*link)->children[side_of(row, *link)];
    TreeNode *node = *link;
    while (node->children[BELOW] && node->children[ABOVE]) {
        bool below_wins = priority(node->children[BELOW]) > priority(node->children[ABOVE]);
        Side side = below_wins ? BELOW : ABOVE;
        rotate(link, side);
        link = &(*link)->children[!side];
    }
    *link = node->children[BELOW] ? node->children[BELOW] : node->children[ABOVE];
    free(node);
}

static void tree_free(TreeNode *node) {
    if (!node)
        return;
    tree_free(node->children[BELOW]);
    tree_free(node->children[ABOVE]);
    free(node);
}

static void index_row(OrderedTable *table, OrderedKey key, MapEntry *row) {
    MapEntry *root = hash_map_obtain(table->roots, key.key, key.hash, sizeof(TreeNode *), NULL);
    tree_insert(root->value, row);
}

OrderedTable *ordered_table_new(KeyedTable *rows) {
    OrderedTable *table = memory_alloc(sizeof *table);
    table->rows = rows;
    table->roots = hash_map_new();
    size_t cursor = 0;
    for (MapEntry *row; (row = hash_map_next(keyed_table_map(rows), &cursor));) {
        ByteReader reader = {.input = map_entry_key(row)};
        Str key;
        Error err;
        bool well_formed = byte_reader_sized(&reader, &key, &err);
        ASSERT(well_formed);
        index_row(table, (OrderedKey){key, hash_bytes(key)}, row);
    }
    return table;
}

void ordered_table_free(OrderedTable **table) {
    if (!*table)
        return;
    size_t cursor = 0;
    for (MapEntry *root; (root = hash_map_next((*table)->roots, &cursor));)
        tree_free(*(TreeNode **)root->value);
    hash_map_free(&(*table)->roots);
    buffer_free(&(*table)->row_key);
    free(*table);
    *table = NULL;
}

MapEntry *ordered_table_change(OrderedTable *table, OrderedKey key, Str rank, size_t value_size,
                               bool *added) {
    table->row_key.len = 0;
    buffer_append_sized(&table->row_key, key.key);
    buffer_append_str(&table->row_key, rank);
    Str row_key = buffer_str(&table->row_key);
    uint64_t hash = key_group_force(hash_bytes(row_key), key_group_of(key.hash));
    MapEntry *row = keyed_table_change(table->rows, row_key, hash, value_size, added);
    if (*added)
        index_row(table, key, row);
    return row;
}

void ordered_table_remove(OrderedTable *table, OrderedKey key, MapEntry *entry) {
    MapEntry *root = hash_map_find(table->roots, key.key, key.hash);
    TreeNode **link = root->value;
    tree_remove(link, entry);
    if (!*link)
        hash_map_remove(table->roots, root);
    keyed_table_remove(table->rows, entry);
}

void ordered_table_remove_all(OrderedTable *table, OrderedKey key) {
    for (MapEntry *entry; (entry = ordered_table_first(table, key));)
        ordered_table_remove(table, key, entry);
}

static MapEntry *outermost(const OrderedTable *table, OrderedKey key, Side side) {
    const MapEntry *root = hash_map_find(table->roots, key.key, key.hash);
    if (!root)
        return NULL;
    const TreeNode *node = *(TreeNode **)root->value;
    while (node->children[side])
        node = node->children[side];
    return node->row;
}

MapEntry *ordered_table_first(const OrderedTable *table, OrderedKey key) {
    return outermost(table, key, BELOW);
}

MapEntry *ordered_table_last(const OrderedTable *table, OrderedKey key) {
    return outermost(table, key, ABOVE);
}
