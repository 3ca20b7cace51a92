// array.c: functions of arrays. Within an array, NULL is a value that equals NULL.
#include "expr/functions/list.h"
#include "expr/functions/text_result.h"

static Type element_type(const Binding *binding, size_t index) {
    return binding->args.items[index]->type.fields[0].type;
}

static bool bind_element_result(Binding *binding, Error *err) {
    binding_set_type(binding, element_type(binding, 0));
    return true;
}

static bool bind_arrays(Binding *binding, Error *err) {
    return binding_unify(binding, 0, 1, &binding->type, err);
}

// Brings the elements and the second argument to one type.
static bool unify_with_element(Binding *binding, Type *common, Error *err) {
    Arena *arena = binding->binder->arena;
    Type given = binding->args.items[1]->type;
    if (!type_common(arena, element_type(binding, 0), given, common))
        return FAIL(err, "%s cannot mix %s with %s", binding->function->name,
                    type_name(arena, binding->args.items[0]->type), type_name(arena, given));
    Type element = *common;
    element.not_null = element_type(binding, 0).not_null;
    TRY(binding_convert(binding, 0, type_array(arena, element), err));
    return binding_convert(binding, 1, element, err);
}

static bool bind_search(Binding *binding, Error *err) {
    Type common;
    TRY(unify_with_element(binding, &common, err));
    if (binding->function->result == KIND_Array)
        binding->type = binding->args.items[0]->type;
    if (binding->function->sees_nulls)
        binding->type.not_null = binding->args.items[0]->type.not_null;
    return true;
}

static bool bind_extend(Binding *binding, Error *err) {
    Type common;
    TRY(unify_with_element(binding, &common, err));
    binding_set_type(binding, type_array(binding->binder->arena, common));
    return true;
}

static void add_range(Slot out, Value array, size_t start, size_t end) {
    for (size_t index = start; index < end; index++)
        array_add(out, list_item(array, 0, index));
}

static void add_all(Slot out, Value array) {
    add_range(out, array, 0, list_length(array));
}

static bool contains(Value array, Value element) {
    return list_find(array, element) < list_length(array);
}

static bool array_only_element(Call *call, Value array, Slot out) {
    if (list_length(array) > 1)
        return FAIL(call->err, "ELEMENT needs an array of at most one element, but this has %zu",
                    list_length(array));
    return list_length(array) ? slot_set(out, list_item(array, 0, 0)) : call_null(call);
}

static bool array_contains(Call *call, Value array, Value element, bool *out) {
    if (value_is_null(array))
        return call_null(call);
    *out = contains(array, element);
    return true;
}

static bool array_position(Call *call, Value array, Value element, int32_t *out) {
    size_t index = list_find(array, element);
    *out = index < list_length(array) ? (int32_t)index + 1 : 0;
    return true;
}

static bool array_append(Call *call, Value array, Value element, Slot out) {
    if (value_is_null(array))
        return call_null(call);
    vector_start_list(out.vector, out.row);
    add_all(out, array);
    array_add(out, element);
    return true;
}

static bool array_prepend(Call *call, Value array, Value element, Slot out) {
    if (value_is_null(array))
        return call_null(call);
    vector_start_list(out.vector, out.row);
    array_add(out, element);
    add_all(out, array);
    return true;
}

static bool array_remove(Call *call, Value array, Value element, Slot out) {
    if (value_is_null(array))
        return call_null(call);
    vector_start_list(out.vector, out.row);
    for (size_t index = 0; index < list_length(array); index++)
        if (value_compare(list_item(array, 0, index), element) != 0)
            array_add(out, list_item(array, 0, index));
    return true;
}

static bool array_reverse(Call *call, Value array, Slot out) {
    vector_start_list(out.vector, out.row);
    for (size_t index = list_length(array); index > 0; index--)
        array_add(out, list_item(array, 0, index - 1));
    return true;
}

static bool array_concat(Call *call, Value first, Rest others, Slot out) {
    vector_start_list(out.vector, out.row);
    for (size_t index = 0; index < others.end; index++) {
        add_all(out, call_value(call, index));
        TRY(list_result_check(call, out));
    }
    return true;
}

static void add_if_new(Slot out, Value element) {
    if (!contains((Value){out.vector, out.row}, element))
        array_add(out, element);
}

static bool array_distinct(Call *call, Value array, Slot out) {
    vector_start_list(out.vector, out.row);
    for (size_t index = 0; index < list_length(array); index++)
        add_if_new(out, list_item(array, 0, index));
    return true;
}

static bool array_union(Call *call, Value left, Value right, Slot out) {
    TRY(array_distinct(call, left, out));
    for (size_t index = 0; index < list_length(right); index++)
        add_if_new(out, list_item(right, 0, index));
    return true;
}

// The variant says whether an element must be in the right array, or must not.
static bool array_filter(Call *call, Value left, Value right, Slot out) {
    vector_start_list(out.vector, out.row);
    for (size_t index = 0; index < list_length(left); index++)
        if (contains(right, list_item(left, 0, index)) == call->variant)
            add_if_new(out, list_item(left, 0, index));
    return true;
}

static bool array_slice(Call *call, Value array, int32_t first, int32_t last, Slot out) {
    int64_t length = (int64_t)list_length(array);
    int64_t start = MAX(first < 0 ? length + first + 1 : first, 1);
    int64_t end = last < 0 ? length + last + 1 : last;
    end = MIN(end == 0 ? 1 : end, length); // As in Flink, also where counting back reaches 0.
    vector_start_list(out.vector, out.row);
    if (start <= end)
        add_range(out, array, (size_t)start - 1, (size_t)end);
    return true;
}

static bool array_slice_to_end(Call *call, Value array, int32_t first, Slot out) {
    return array_slice(call, array, first, INT32_MAX, out);
}

// The variant is 1 for the greatest, and -1 for the least.
static bool array_extreme(Call *call, Value array, Slot out) {
    Value best = {0};
    for (size_t index = 0; index < list_length(array); index++) {
        Value element = list_item(array, 0, index);
        if (value_is_null(element))
            continue;
        int order = best.vector ? value_compare(element, best) : call->variant;
        if (call->variant > 0 ? order > 0 : order < 0)
            best = element;
    }
    return best.vector ? slot_set(out, best) : call_null(call);
}

typedef struct {
    bool ascending;
    bool nulls_first;
} SortOrder;

static int order_elements(const void *left, const void *right, void *context) {
    const SortOrder *order = context;
    Value a = *(const Value *)left;
    Value b = *(const Value *)right;
    bool as_compared = value_is_null(a) || value_is_null(b) ? order->nulls_first : order->ascending;
    return as_compared ? value_compare(a, b) : value_compare(b, a);
}

static bool array_sort_with_nulls(Call *call, Value array, bool ascending, bool nulls_first,
                                  Slot out) {
    size_t length = list_length(array);
    Value *elements = (Value *)buffer_reserve(&call->buffer, length * sizeof(Value));
    for (size_t index = 0; index < length; index++)
        elements[index] = list_item(array, 0, index);
    qsort_r(elements, length, sizeof(Value), order_elements, &(SortOrder){ascending, nulls_first});
    vector_start_list(out.vector, out.row);
    for (size_t index = 0; index < length; index++)
        array_add(out, elements[index]);
    return true;
}

static bool array_sort(Call *call, Value array, bool ascending, Slot out) {
    return array_sort_with_nulls(call, array, ascending, ascending, out);
}

static bool array_sort_ascending(Call *call, Value array, Slot out) {
    return array_sort(call, array, true, out);
}

static bool join(Call *call, Value array, Str separator, const Str *for_null, Str *out) {
    size_t joined = 0;
    for (size_t index = 0; index < list_length(array); index++) {
        Value element = list_item(array, 0, index);
        const Str *text =
            value_is_null(element) ? for_null : &VALUES(element.vector, Str)[element.row];
        if (!text)
            continue;
        if (joined++ > 0)
            buffer_append_str(&call->buffer, separator);
        buffer_append_str(&call->buffer, *text);
        TRY(text_result_check(call, call->buffer.len));
    }
    return text_result_take(call, out);
}

static bool array_join(Call *call, Value array, Str separator, Str *out) {
    return join(call, array, separator, NULL, out);
}

static bool array_join_nulls(Call *call, Value array, Str separator, Str for_null, Str *out) {
    return join(call, array, separator, &for_null, out);
}

static bool bind_join(Binding *binding, Error *err) {
    if (type_is_text(element_type(binding, 0)))
        return true;
    error_set(err, (Span){0}, "ARRAY_JOIN needs an array of strings, not %s",
              type_name(binding->binder->arena, binding->args.items[0]->type));
    return WITH_HINT(err, "CAST it to ARRAY<STRING>.");
}

#define FAMILY array_functions
#define FAMILY_TITLE "Arrays"
#define FAMILY_LIST "catalog/functions/array.def"
#include "expr/family.h"
