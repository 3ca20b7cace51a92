// map.c: functions of maps. Entries stay in the order in which their keys came.
#include "expr/functions/list.h"

// The variant is the child to list: MAP_KEY or MAP_VALUE.
static bool map_column(Call *call, Value map, Slot out) {
    vector_start_list(out.vector, out.row);
    for (size_t index = 0; index < list_length(map); index++)
        array_add(out, list_item(map, (size_t)call->variant, index));
    return true;
}

static bool bind_column(Binding *binding, Error *err) {
    Type element = binding->args.items[0]->type.fields[binding->function->variant].type;
    binding_set_type(binding, type_array(binding->binder->arena, element));
    return true;
}

static bool map_entries(Call *call, Value map, Slot out) {
    Vector *fields = out.vector->children[0].children;
    vector_start_list(out.vector, out.row);
    for (size_t index = 0; index < list_length(map); index++) {
        size_t entry = vector_add_element(out.vector, out.row);
        slot_set((Slot){&fields[MAP_KEY], entry}, list_item(map, MAP_KEY, index));
        slot_set((Slot){&fields[MAP_VALUE], entry}, list_item(map, MAP_VALUE, index));
    }
    return true;
}

static bool bind_entries(Binding *binding, Error *err) {
    Arena *arena = binding->binder->arena;
    Type map = binding->args.items[0]->type;
    Schema fields = {0};
    ARRAY_PUSH(arena, &fields, (Field){STR("key"), map.fields[MAP_KEY].type});
    ARRAY_PUSH(arena, &fields, (Field){STR("value"), map.fields[MAP_VALUE].type});
    binding_set_type(binding, type_array(arena, type_row(fields)));
    return true;
}

static bool map_from_arrays(Call *call, Value keys, Value values, Slot out) {
    if (list_length(keys) != list_length(values))
        return FAIL(call->err, "MAP_FROM_ARRAYS got %zu keys but %zu values", list_length(keys),
                    list_length(values));
    vector_start_list(out.vector, out.row);
    for (size_t index = 0; index < list_length(keys); index++)
        map_put(out, list_item(keys, 0, index), list_item(values, 0, index));
    return true;
}

static bool bind_from_arrays(Binding *binding, Error *err) {
    Type key = binding->args.items[0]->type.fields[0].type;
    Type value = binding->args.items[1]->type.fields[0].type;
    binding_set_type(binding, type_map(binding->binder->arena, key, value));
    return true;
}

static bool map_union(Call *call, Value first, Rest others, Slot out) {
    vector_start_list(out.vector, out.row);
    for (size_t argument = 0; argument < others.end; argument++) {
        Value map = call_value(call, argument);
        for (size_t index = 0; index < list_length(map); index++)
            map_put(out, list_item(map, MAP_KEY, index), list_item(map, MAP_VALUE, index));
    }
    return true;
}

static bool bind_union(Binding *binding, Error *err) {
    return binding_unify(binding, 0, 1, &binding->type, err);
}

#define FAMILY map_functions
#define FAMILY_TITLE "Maps"
#define FAMILY_LIST "catalog/functions/map.def"
#include "expr/family.h"
