#include "check.h"

#include "base/byte_reader.h"
#include "base/hash_map.h"

static void count_release(void *count) {
    ++*(int *)count;
}

TEST(an_arena_lives_while_another_keeps_it) {
    int released = 0;
    Arena *kept = arena_new();
    Arena *keeper = arena_new();
    Str text = str_copy(kept, STR("still here"));
    arena_defer(kept, count_release, &released);
    arena_keep(keeper, kept);
    CHECK(arena_size(keeper) >= arena_size(kept));
    arena_free(&kept);
    CHECK_STR(text, "still here");
    CHECK_INT(released, 0);
    arena_free(&keeper);
    CHECK_INT(released, 1);
}

// A poor hash makes long runs that wrap around the table, which is where removal can go wrong.
static uint64_t poor_hash(uint32_t number) {
    return UINT64_MAX - number % 13;
}

TEST(hash_map_agrees_with_an_array) {
    enum { KEYS = 200, STEPS = 20000 };
    CLEANUP(hash_map_free) HashMap *map = hash_map_new();
    size_t sizes[KEYS] = {0}; // 0 for an absent key.
    unsigned seed = 1;
    for (int step = 0; step < STEPS; step++) {
        uint32_t number = (uint32_t)rand_r(&seed) % KEYS;
        Str key = {(const char *)&number, sizeof number};
        MapEntry *entry = hash_map_find(map, key, poor_hash(number));
        CHECK_INT(entry ? entry->value_size : 0, sizes[number]);
        if (entry && rand_r(&seed) % 2) {
            CHECK_INT(*(uint32_t *)entry->value, number);
            hash_map_remove(map, entry);
            sizes[number] = 0;
        } else {
            entry = hash_map_obtain(map, key, poor_hash(number), 0, NULL);
            hash_map_append_value(map, entry, key);
            sizes[number] += key.len;
        }
    }
    hash_map_clear(map);
    CHECK_INT(hash_map_count(map), 0);
}

// Key groups and checksums in stored checkpoints depend on it.
TEST(the_hash_is_xxh3) {
    CHECK(hash_bytes(STR("")) == UINT64_C(0x2d06800538d394c2));
}

static bool read_record(Str bytes, uint64_t numbers[3], Str *text, Error *err) {
    ByteReader reader = {.input = bytes};
    TRY(byte_reader_le(&reader, 3, &numbers[0], err));
    TRY(byte_reader_be(&reader, 5, &numbers[1], err));
    TRY(byte_reader_varint(&reader, &numbers[2], err));
    return byte_reader_sized(&reader, text, err);
}

TEST(a_record_reads_back_whole_or_not_at_all) {
    CLEANUP(buffer_free) Buffer bytes = {0};
    buffer_append_le(&bytes, 0x010203, 3);
    buffer_append_be(&bytes, 0x0405060708, 5);
    buffer_append_varint(&bytes, UINT64_MAX);
    buffer_append_sized(&bytes, STR("text"));
    CHECK(str_starts_with(buffer_str(&bytes), STR("\3\2\1\4\5\6\7\10")));

    uint64_t numbers[3];
    Str text;
    Error err;
    CHECK_OK(read_record(buffer_str(&bytes), numbers, &text, &err), err);
    CHECK(numbers[0] == 0x010203 && numbers[1] == 0x0405060708 && numbers[2] == UINT64_MAX);
    CHECK_STR(text, "text");
    for (size_t len = 0; len < bytes.len; len++) {
        CHECK(!read_record((Str){bytes.data, len}, numbers, &text, &err));
        CHECK_CONTAINS(err.message, "truncated");
    }
}

TEST(an_excerpt_shows_control_and_invalid_bytes) {
    CHECK_STR(str_excerpt(check_arena(), STR("é\x1b[0m\xff")), "é\\x1b[0m\\xff");
}
