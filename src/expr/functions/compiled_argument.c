#include "expr/functions/compiled_argument.h"

#include "base/log.h"

enum { MAX_TEXTS = 2, CACHE_SIZE = 32 };

typedef struct {
    bool ready[FUNCTION_MAX_KINDS];
    const void *compiled[FUNCTION_MAX_KINDS];
} Constants;

typedef struct {
    Str texts[MAX_TEXTS];
    const void *compiled;
} Entry;

// The values met in this batch, for one argument. It starts afresh when it is full.
typedef struct {
    Arena *arena;
    size_t count;
    Entry entries[CACHE_SIZE];
} Cache;

typedef struct {
    Cache *caches[FUNCTION_MAX_KINDS];
    void *of_kernel;
} State;

bool compiled_argument_bind(Binding *binding, const CompiledArgument *argument, Error *err) {
    Str texts[MAX_TEXTS] = {0};
    size_t index = argument->index;
    if (!binding_constant_text(binding, index, &texts[0]) ||
        (argument->with_next && !binding_constant_text(binding, index + 1, &texts[1])))
        return true;
    Arena *arena = binding->binder->arena;
    Constants *constants = ARENA_NEW(arena, Constants);
    if (binding->prepared)
        *constants = *(const Constants *)binding->prepared;
    if (!argument->compile(arena, texts, &constants->compiled[index], err))
        return WITH_SPAN(err, binding->args.items[index]->span);
    if (!constants->compiled[index])
        log_notice("%s: %s; as in Flink, the job goes on", binding->function->name, err->message);
    constants->ready[index] = true;
    binding->prepared = constants;
    return true;
}

static void release_cache(void *cache) {
    arena_free(&((Cache *)cache)->arena);
}

static State *state_of(Call *call) {
    if (!call->state)
        call->state = ARENA_NEW(call->arena, State);
    return call->state;
}

void **compiled_argument_state(Call *call) {
    return &state_of(call)->of_kernel;
}

static Cache *cache_of(Call *call, size_t index) {
    Cache **caches = state_of(call)->caches;
    if (!caches[index]) {
        caches[index] = ARENA_NEW(call->arena, Cache);
        arena_defer(call->arena, release_cache, caches[index]);
    }
    return caches[index];
}

static bool compile_for_row(Call *call, const CompiledArgument *argument, const void **out) {
    Entry wanted = {{call_text(call, argument->index)}};
    if (argument->with_next)
        wanted.texts[1] = call_text(call, argument->index + 1);
    Cache *cache = cache_of(call, argument->index);
    for (const Entry *entry = cache->entries; entry < cache->entries + cache->count; entry++) {
        if (str_equal(entry->texts[0], wanted.texts[0]) &&
            str_equal(entry->texts[1], wanted.texts[1])) {
            *out = entry->compiled;
            return true;
        }
    }
    if (!cache->arena || cache->count == CACHE_SIZE) {
        arena_free(&cache->arena);
        cache->arena = arena_new();
        cache->count = 0;
    }
    TRY(argument->compile(cache->arena, wanted.texts, &wanted.compiled, call->err));
    cache->entries[cache->count++] = wanted;
    *out = wanted.compiled;
    return true;
}

bool compiled_argument_get(Call *call, const CompiledArgument *argument, const void **out) {
    const Constants *constants = call->prepared;
    if (!constants || !constants->ready[argument->index])
        return compile_for_row(call, argument, out);
    *out = constants->compiled[argument->index];
    return true;
}
