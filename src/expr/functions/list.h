// list.h: reading and building ARRAY and MAP values in a kernel.
#pragma once

#include "expr/function.h"

enum { MAP_KEY, MAP_VALUE }; // The children of a MAP.
enum { LIST_MAX_ELEMENTS = 4000000 };

static inline size_t list_length(Value list) {
    return VALUES(list.vector, ListSlice)[list.row].length;
}

// For a kernel whose result can be far longer than its arguments, each time that it has grown.
MUST_USE static inline bool list_result_check(Call *call, Slot list) {
    if (list_length((Value){list.vector, list.row}) > LIST_MAX_ELEMENTS)
        return FAIL(call->err, "the result of %s has more than %d elements",
                    call->expr->function->name, LIST_MAX_ELEMENTS);
    return call_check_room(call, 0);
}

// Child 0 is an array's element.
static inline Value list_item(Value list, size_t child, size_t index) {
    size_t offset = VALUES(list.vector, ListSlice)[list.row].offset;
    return (Value){&list.vector->children[child], offset + index};
}

static inline int value_compare(Value left, Value right) {
    return vector_compare(left.vector, left.row, right.vector, right.row);
}

// The first position of an element or a key, or the length if there is none. NULL finds NULL.
static inline size_t list_find(Value list, Value wanted) {
    size_t index = 0;
    while (index < list_length(list) && value_compare(list_item(list, 0, index), wanted) != 0)
        index++;
    return index;
}

static inline bool slot_set(Slot slot, Value value) {
    vector_copy_value(slot.vector, slot.row, value.vector, value.row);
    return true;
}

static inline void array_add(Slot array, Value element) {
    size_t row = vector_add_element(array.vector, array.row);
    slot_set((Slot){&array.vector->children[0], row}, element);
}

// A key that the map already has keeps its place and takes the new value.
static inline void map_put(Slot map, Value key, Value value) {
    Value entries = {map.vector, map.row};
    size_t index = list_find(entries, key);
    if (index == list_length(entries))
        array_add(map, key);
    Value held = list_item(entries, MAP_VALUE, index);
    slot_set((Slot){&map.vector->children[MAP_VALUE], held.row}, value);
}
