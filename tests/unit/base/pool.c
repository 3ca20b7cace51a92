#include "base/pool.h"
#include "check.h"

enum { THINGS = 2000 };

typedef struct {
    unsigned char *bytes;
    size_t size;
} Thing;

static void check_filled(Thing thing, size_t number) {
    for (size_t i = 0; i < thing.size; i++)
        CHECK_INT(thing.bytes[i], number % 251);
}

TEST(things_in_a_pool_never_overlap) {
    CLEANUP(pool_clear) Pool pool = {.ignores_sanitizer = true};
    Thing *things = ARENA_ARRAY(check_arena(), Thing, THINGS);
    unsigned seed = 1;
    for (size_t step = 0; step < 30 * THINGS; step++) {
        size_t number = (size_t)rand_r(&seed) % THINGS;
        size_t size = pool_round(1 + step / 100 + (size_t)rand_r(&seed) % 40);
        Thing *thing = &things[number];
        if (thing->size > 0 && thing->size < size && step % 2) {
            thing->bytes = pool_grow(&pool, thing->bytes, thing->size, size);
            check_filled(*thing, number);
        } else {
            check_filled(*thing, number);
            if (thing->size > 0)
                pool_give_back(&pool, thing->bytes, thing->size);
            thing->bytes = pool_take(&pool, size);
        }
        thing->size = size;
        memset(thing->bytes, (int)(number % 251), size);
    }
}

TEST(a_pool_uses_for_larger_things_what_smaller_ones_have_left) {
    enum { LARGEST = 400 };
    CLEANUP(pool_clear) Pool pool = {.ignores_sanitizer = true};
    void **taken = ARENA_ARRAY(check_arena(), void *, THINGS);
    for (size_t size = POOL_ALIGNMENT; size <= LARGEST; size += POOL_ALIGNMENT) {
        for (size_t i = 0; i < THINGS; i++)
            taken[i] = pool_take(&pool, size);
        for (size_t i = 0; i < THINGS; i++)
            pool_give_back(&pool, taken[i], size);
    }
    CHECK(pool.shared_bytes < 3 * THINGS * LARGEST);
}
