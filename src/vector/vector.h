// vector.h: one column of values of one type. All of its memory comes from its arena. A Str in it
// points into that arena, into one that the arena keeps, or into the job's plan.
#pragma once

#include "base/values/datetime.h"
#include "base/values/decimal.h"
#include "vector/type.h"

// The elements of one ARRAY or MAP value, as rows of the vector's children.
typedef struct {
    uint32_t offset;
    uint32_t length;
} ListSlice;

typedef struct Vector {
    Type type;
    Physical physical;
    bool constant;   // Row 0 stands for all rows. Only inside expressions; never in a batch.
    void *values;    // Start as zero. That of a NULL row is harmless, and means nothing.
    uint64_t *valid; // A set bit is a value and a clear one is NULL. Absent while no row is NULL.
    struct Vector *children; // One for each field of the type.
    size_t child_rows;       // Of a list: how many rows of its children are taken.
    size_t capacity;
    Arena *arena;
} Vector;

// Some rows of a vector or batch. Without `rows`, it is 0 to count - 1.
typedef struct {
    const uint32_t *rows;
    size_t count;
} Selection;

// In a selection given to vector_gather, a row that comes out as NULL.
#define NO_ROW UINT32_MAX

#define VALUES(vector, CType) ((CType *)(vector)->values)

static inline size_t selection_row(Selection selection, size_t position) {
    return selection.rows ? selection.rows[position] : position;
}

static inline size_t bitmap_words(size_t bits) {
    return (bits + 63) / 64;
}

static inline bool bitmap_get(const uint64_t *bitmap, size_t bit) {
    return bitmap[bit / 64] >> (bit % 64) & 1;
}

Vector vector_new(Arena *arena, Type type, size_t capacity); // No row is NULL yet.
void vector_reserve(Vector *vector, size_t capacity);        // May move `values` and `valid`.

static inline bool vector_is_null(const Vector *vector, size_t row) {
    return vector->valid && !bitmap_get(vector->valid, row);
}

void vector_set_null(Vector *vector, size_t row);

// Only for a row that was set to NULL before: storing a value does not touch `valid`.
static inline void vector_set_valid(Vector *vector, size_t row) {
    if (vector->valid)
        vector->valid[row / 64] |= UINT64_C(1) << (row % 64);
}

// Any type held as an integer, whatever its width. A DECIMAL is its unscaled digits.
static inline Int128 vector_get_integer(const Vector *vector, size_t row) {
    if (vector->physical == PHYSICAL_I64)
        return VALUES(vector, int64_t)[row];
    if (vector->physical == PHYSICAL_I32)
        return VALUES(vector, int32_t)[row];
    return VALUES(vector, Int128)[row];
}

static inline void vector_set_integer(Vector *vector, size_t row, Int128 value) {
    if (vector->physical == PHYSICAL_I64)
        VALUES(vector, int64_t)[row] = (int64_t)value;
    else if (vector->physical == PHYSICAL_I32)
        VALUES(vector, int32_t)[row] = (int32_t)value;
    else
        VALUES(vector, Int128)[row] = value;
}

Timestamp vector_get_timestamp(const Vector *vector, size_t row);
// Drops the digits beyond the type's precision.
void vector_set_timestamp(Vector *vector, size_t row, Timestamp value);
// Stores a copy, made in the vector's arena.
void vector_set_bytes(Vector *vector, size_t row, Str bytes);

// Makes the row an empty list. vector_add_element lengthens the list that was started last, and
// returns the row of the children to fill.
void vector_start_list(Vector *list, size_t row);
size_t vector_add_element(Vector *list, size_t row);

// Copies one value, NULL too, between vectors of one type. Text is shared, not copied.
void vector_copy_value(Vector *to, size_t to_row, const Vector *from, size_t from_row);
// The selected rows, side by side. Text and the elements of lists are shared, not copied.
Vector vector_gather(Arena *arena, const Vector *from, Selection selection);

// A total order on two values of one type: NULL first, -0.0 equal to 0.0, NaN last.
int vector_compare(const Vector *left, size_t left_row, const Vector *right, size_t right_row);
