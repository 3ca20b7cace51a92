#include "pipeline/widening.h"

#include "check.h"
#include "sql/parser.h"

static Type parse_type(const char *text) {
    Script script = {str_format(check_arena(), "CREATE TABLE t (c %s)", text)};
    Statement *create;
    Error err;
    CHECK_OK(parser_next(check_arena(), &script, &create, &err), err);
    return create->table.columns.items[0].type;
}

static void check_widening(const char *a, const char *b, const char *wanted) {
    CLEANUP(buffer_free) Buffer text = {0};
    type_format(&text, type_widen(parse_type(a), parse_type(b)));
    CHECK_STR(buffer_str(&text), wanted);
}

TEST(types_widen_alike_in_either_order) {
    static const char *const cases[][3] = {
        {"TINYINT", "SMALLINT", "SMALLINT"},
        {"INT", "BIGINT", "BIGINT"},
        {"FLOAT", "DOUBLE", "DOUBLE"},
        {"TINYINT", "FLOAT", "FLOAT"},
        {"SMALLINT", "FLOAT", "FLOAT"},
        {"SMALLINT", "DOUBLE", "DOUBLE"},
        {"INT", "FLOAT", "DOUBLE"},
        {"BIGINT", "DOUBLE", "DOUBLE"},
        {"DECIMAL(10, 2)", "DECIMAL(6, 5)", "DECIMAL(13, 5)"},
        {"TINYINT", "DECIMAL(2, 1)", "DECIMAL(4, 1)"},
        {"SMALLINT", "DECIMAL(2, 1)", "DECIMAL(6, 1)"},
        {"INT", "DECIMAL(2, 1)", "DECIMAL(11, 1)"},
        {"BIGINT", "DECIMAL(2, 1)", "DECIMAL(20, 1)"},
        {"DECIMAL(35, 0)", "DECIMAL(20, 10)", "DECIMAL(38, 3)"},
        {"TIMESTAMP(0)", "TIMESTAMP(3)", "TIMESTAMP(3)"},
        {"TIMESTAMP(6)", "TIMESTAMP_LTZ(3)", "TIMESTAMP_LTZ(6)"},
        {"DATE", "TIMESTAMP(0)", "TIMESTAMP(9)"},
        {"DATE", "TIMESTAMP_LTZ(3)", "TIMESTAMP_LTZ(9)"},
        {"CHAR(2)", "CHAR(2)", "CHAR(2)"},
        {"CHAR(2)", "CHAR(3)", "STRING"},
        {"VARCHAR(2)", "VARCHAR(3)", "STRING"},
        {"DECIMAL(5, 2)", "FLOAT", "STRING"},
        {"BOOLEAN", "TINYINT", "STRING"},
        {"BOOLEAN", "DECIMAL(5, 2)", "STRING"},
        {"DATE", "TIME", "STRING"},
        {"BYTES", "INT", "STRING"},
        {"INT NOT NULL", "INT", "INT"},
        {"INT NOT NULL", "BIGINT NOT NULL", "BIGINT NOT NULL"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check_widening(cases[i][0], cases[i][1], cases[i][2]);
        check_widening(cases[i][1], cases[i][0], cases[i][2]);
    }
}
