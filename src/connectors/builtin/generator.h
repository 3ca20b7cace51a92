// generator.h: how datagen makes up the values of one column, from its fields.NAME.* options.
#pragma once

#include "base/option.h"
#include "vector/vector.h"

typedef struct Generator Generator;

enum { GENERATED_MAX_MIB = 64 }; // For one row, and for one batch.

// What the generators of one table have in common.
typedef struct {
    Arena *arena;
    Settings unused;   // Options that no generator has taken yet.
    int64_t row_limit; // The length of the shortest sequence; INT64_MAX if there is none.
    bool has_sequence;
    bool has_random;
} GeneratorPlanning;

// What differs from one row to the next.
typedef struct {
    int64_t row_number; // From 0.
    uint64_t random_state;
    int64_t now_ms;
    int64_t zone_offset_ms;
} GeneratorInput;

// `prefix` is "fields.NAME".
MUST_USE bool generator_plan(GeneratorPlanning *planning, Str prefix, Type type,
                             const Generator **out, Error *err);
double generator_bytes(const Generator *generator, Type type); // The most that a value can take.
void generator_fill(const Generator *generator, GeneratorInput *input, Vector *vector, size_t row);
