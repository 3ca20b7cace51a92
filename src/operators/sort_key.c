#include "operators/sort_key.h"

void sort_keys_pack(Buffer *out, const SortKeys *keys, const Batch *batch, size_t row) {
    for (const SortKey *key = keys->items; key < keys->items + keys->count; key++) {
        size_t null_flag = out->len;
        value_pack_sortable(out, &batch->columns[key->column], row);
        if (key->nulls_last)
            out->data[null_flag] ^= 1;
        for (size_t at = null_flag + 1; key->descending && at < out->len; at++)
            out->data[at] = (char)~out->data[at];
    }
}
