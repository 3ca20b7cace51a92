#include "targets.h"

#include "vector/value_text.h"

const FuzzTarget fuzz_targets[] = {
    {"binlog", fuzz_binlog}, {"checkpoint", fuzz_checkpoint},
    {"csv", fuzz_csv},       {"ddl", fuzz_ddl},
    {"json", fuzz_json},     {"sql", fuzz_sql},
    {"yaml", fuzz_yaml},     {0},
};

uint8_t fuzz_take_byte(Str *input) {
    if (input->len == 0)
        return 0;
    uint8_t byte = (uint8_t)input->data[0];
    *input = str_slice(*input, 1, input->len);
    return byte;
}

// The columns are named a, b, c and so on.
Schema fuzz_every_type(Arena *arena) {
    Type text = type_of(TYPE_VARCHAR);
    Schema pair = {0};
    ARRAY_PUSH(arena, &pair, (Field){STR("a"), type_of(TYPE_INT)});
    ARRAY_PUSH(arena, &pair, (Field){STR("b"), text});
    const Type types[] = {
        type_of(TYPE_INT),
        text,
        type_of(TYPE_BIGINT),
        type_of(TYPE_TINYINT),
        type_of(TYPE_BOOLEAN),
        type_decimal(10, 2),
        type_decimal(38, 10),
        type_of(TYPE_FLOAT),
        type_of(TYPE_DOUBLE),
        type_of(TYPE_DATE),
        type_sized(TYPE_TIME, 3),
        type_sized(TYPE_TIMESTAMP, 3),
        type_sized(TYPE_TIMESTAMP_LTZ, 9),
        type_of(TYPE_VARBINARY),
        type_array(arena, type_of(TYPE_INT)),
        type_row(pair),
        type_map(arena, text, type_row(pair)),
    };
    Schema schema = {0};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        ARRAY_PUSH(arena, &schema, (Field){str_format(arena, "%c", (int)('a' + i)), types[i]});
    return schema;
}

void fuzz_read_batch(const Batch *batch) {
    CLEANUP(buffer_free) Buffer text = {0};
    for (size_t column = 0; column < batch->column_count; column++) {
        text.len = 0;
        for (size_t row = 0; row < batch->rows; row++)
            value_format(&text, &batch->columns[column], row, time_zone_utc());
    }
}
