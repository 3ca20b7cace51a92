// compiled_argument.h: an argument that is costly to make ready, such as a pattern or a time zone.
// A constant one is compiled once, when the call is bound. One that comes from a column is compiled
// as its values turn up. This uses the call's `prepared` and `state`.
#pragma once

#include "expr/function.h"

typedef struct {
    size_t index;
    bool with_next; // The argument after it counts too, as the ESCAPE of LIKE does.
    // Where Flink lets a bad value pass, this returns true, and leaves NULL and the reason.
    MUST_USE bool (*compile)(Arena *arena, const Str *texts, const void **out, Error *err);
} CompiledArgument;

// Warns of a constant that is bad but passes.
MUST_USE bool compiled_argument_bind(Binding *binding, const CompiledArgument *argument,
                                     Error *err);
// The result lasts until the next row.
MUST_USE bool compiled_argument_get(Call *call, const CompiledArgument *argument, const void **out);
// Stands in for `call->state`, for a kernel that needs state of its own as well.
void **compiled_argument_state(Call *call);
