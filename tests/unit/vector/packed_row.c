#include "check.h"

#include <math.h>

#include "vector/packed_row.h"
#include "vector/value_text.h"

static Batch *one_column(Type type, size_t rows) {
    Field field = {STR("c"), type};
    Batch *batch = batch_new(&(Schema){.items = &field, .count = 1}, rows);
    batch->rows = rows;
    arena_keep(check_arena(), batch->arena);
    Batch *result = batch;
    batch_free(&batch);
    return result;
}

static PackedKeys keys_of(const Batch *batch) {
    ColumnList all = column_list_range(check_arena(), 1);
    return keys_pack(check_arena(), batch, &all);
}

// The rows must be in rising order.
static void check_packing(const Batch *batch) {
    Batch *copy = one_column(batch->columns->type, batch->rows);
    CLEANUP(buffer_free) Buffer previous = {0};
    for (size_t row = 0; row < batch->rows; row++) {
        CLEANUP(buffer_free) Buffer bytes = {0};
        row_pack(&bytes, batch, row);
        Error err;
        for (size_t len = 0; len < bytes.len; len++)
            CHECK(!row_unpack(&(ByteReader){.input = {bytes.data, len}}, copy, row, &err));
        ByteReader reader = {.input = buffer_str(&bytes)};
        CHECK_OK(row_unpack(&reader, copy, row, &err), err);
        CHECK_INT(byte_reader_left(&reader), 0);
        CHECK_INT(vector_compare(batch->columns, row, copy->columns, row), 0);

        bytes.len = 0;
        value_pack_sortable(&bytes, batch->columns, row);
        CHECK(str_compare(buffer_str(&previous), buffer_str(&bytes)) < 0);
        CHECK(row == 0 || vector_compare(batch->columns, row - 1, batch->columns, row) < 0);
        previous.len = 0;
        buffer_append_str(&previous, buffer_str(&bytes));
    }
}

TEST(integers_of_every_size_pack_and_sort) {
    enum { BITS = 126 };
    Batch *batch = one_column(type_decimal(38, 0), 1 + 2 * BITS);
    vector_set_null(batch->columns, 0);
    for (int bit = 0; bit < BITS; bit++) {
        vector_set_integer(batch->columns, BITS - bit, -((Int128)1 << bit));
        vector_set_integer(batch->columns, BITS + 1 + bit, (Int128)1 << bit);
    }
    check_packing(batch);
}

TEST(doubles_pack_and_sort) {
    const double values[] = {-INFINITY, -1.5, -1e-310, 0, 1e-310, 2, INFINITY, NAN};
    Batch *batch = one_column(type_of(TYPE_DOUBLE), COUNT_OF(values));
    memcpy(batch->columns->values, values, sizeof values);
    check_packing(batch);
}

TEST(lists_of_strings_pack_sort_and_gather) {
    const Str elements[][2] = {{{0}},       {STR("")},     {STR(""), STR("z")},
                               {STR("\0")}, {STR("\0\0")}, {STR("a"), STR("b")}};
    Batch *batch = one_column(type_array(check_arena(), type_of(TYPE_VARCHAR)), COUNT_OF(elements));
    Vector *list = batch->columns;
    for (size_t row = 0; row < batch->rows; row++) {
        vector_start_list(list, row);
        for (size_t i = 0; i < 2 && elements[row][i].data; i++)
            vector_set_bytes(list->children, vector_add_element(list, row), elements[row][i]);
    }
    check_packing(batch);

    Vector picked = vector_gather(check_arena(), list, (Selection){(uint32_t[]){5, NO_ROW, 0}, 3});
    CLEANUP(buffer_free) Buffer text = {0};
    for (size_t row = 0; row < 3; row++)
        value_format(&text, &picked, row, time_zone_utc());
    CHECK_STR(buffer_str(&text), "[a, b]NULL[]");
}

TEST(keys_are_equal_by_value) {
    const double values[] = {0.0, -0.0, NAN, -NAN, 1};
    Batch *doubles = one_column(type_of(TYPE_DOUBLE), COUNT_OF(values));
    memcpy(doubles->columns->values, values, sizeof values);
    DistinctKeys distinct =
        keys_distinct(check_arena(), keys_of(doubles), doubles->rows, batch_all_rows(doubles));
    CHECK_INT(distinct.first_rows.count, 3);
    CHECK(memcmp(distinct.numbers, (uint32_t[]){0, 0, 1, 1, 2}, 5 * sizeof(uint32_t)) == 0);

    Batch *narrow = one_column(type_decimal(5, 2), 1);
    Batch *wide = one_column(type_decimal(30, 2), 1);
    vector_set_integer(narrow->columns, 0, -129);
    vector_set_integer(wide->columns, 0, -129);
    CHECK_STR(keys_of(narrow).keys[0], "\x03\x7f\xff");
    CHECK_STR(keys_of(wide).keys[0], "\x03\x7f\xff");
}

TEST(an_update_that_loses_a_half_is_no_longer_one) {
    Batch *input = one_column(type_of(TYPE_INT), 6);
    for (size_t row = 0; row < input->rows; row++)
        batch_set_kind(input, row, row % 2 ? ROW_UPDATE_AFTER : ROW_UPDATE_BEFORE);
    Selection kept = {(uint32_t[]){0, 3, 4, 5}, 4};
    CLEANUP(batch_free) Batch *output = batch_select(input, kept);
    batch_mend_updates(output, input, kept);
    const uint8_t wanted[] = {ROW_DELETE, ROW_INSERT, ROW_UPDATE_BEFORE, ROW_UPDATE_AFTER};
    CHECK(memcmp(output->kinds, wanted, sizeof wanted) == 0);
}
