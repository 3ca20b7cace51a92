#include "fixture.h"
#include "sql/keywords.h"

static void print_expr(Buffer *out, const AstExpr *node) {
    if (node->kind == AST_COLUMN)
        buffer_append_str(out, ast_names_text(check_arena(), &node->names));
    else if (node->kind == AST_NULL || node->kind == AST_SUBQUERY || node->kind == AST_STAR)
        buffer_append_text(out, node->kind == AST_NULL ? "null" : node->query ? "query" : "*");
    else if (node->kind == AST_STRING)
        buffer_append_quoted(out, node->text, '\'');
    else
        buffer_append_str(out, node->text);
    for (size_t i = 0; i < node->args.count; i++) {
        buffer_append_text(out, i ? ", " : "(");
        print_expr(out, node->args.items[i]);
    }
    if (node->args.count > 0 || node->kind == AST_CALL)
        buffer_append_text(out, node->args.count ? ")" : "()");
    if (node->type.id != TYPE_NULL)
        buffer_printf(out, ":%s", type_name(check_arena(), node->type));
}

static Str tree_of(const char *expression) {
    const Statement *statement = parse_one(str_format(check_arena(), "SELECT %s", expression).data);
    CLEANUP(buffer_free) Buffer tree = {0};
    print_expr(&tree, statement->query->items.items[0].expr);
    return str_copy(check_arena(), buffer_str(&tree));
}

TEST(expressions_have_the_documented_shapes) {
    static const char *const cases[][2] = {
        {"1 + 2 * -3 - -a", "-(+(1, *(2, -3)), -(a))"},
        {"-(5)", "-(5)"},
        {"a OR b AND NOT c = d AND e OR f", "OR(a, AND(b, NOT(=(c, d)), e), f)"},
        {"a != b IS NOT TRUE", "NOT(IS TRUE(<>(a, b)))"},
        {"a NOT BETWEEN 1 AND 2 + 3 AND b", "AND(NOT(BETWEEN(a, 1, +(2, 3))), b)"},
        {"TRUE = 1 IN (1, 2)", "=(TRUE, IN(1, 1, 2))"},
        {"a IN ((SELECT 1))", "IN(a, query)"},
        {"a || b LIKE 'x' ESCAPE '#'", "LIKE(||(a, b), 'x', '#')"},
        {"a SIMILAR TO b", "SIMILAR TO(a, b)"},
        {"a IS NOT DISTINCT FROM b + 1", "NOT(IS DISTINCT FROM(a, +(b, 1)))"},
        {"CASE a WHEN 1, 2 THEN b WHEN 3 THEN c END", "CASE(IN(a, 1, 2), b, =(a, 3), c, null)"},
        {"t.a[1].b", "b(ITEM(t.a, 1))"},
        {"(a, b) OVERLAPS (c, d)", "OVERLAPS(a, b, c, d)"},
        {"MAP['a', ARRAY[1]]", "MAP('a', ARRAY(1))"},
        {"trim(leading from a)", "TRIM(LEADING, ' ', a)"},
        {"SUBSTRING(a FROM 1 FOR 2)", "SUBSTRING(a, 1, 2)"},
        {"OVERLAY(a PLACING b FROM 1)", "OVERLAY(a, b, 1)"},
        {"POSITION(a IN b FROM 2)", "POSITION(a, b, 2)"},
        {"CEILING(a TO day)", "CEIL(a, DAY)"},
        {"TIMESTAMPDIFF(SQL_TSI_HOUR, a, b)", "TIMESTAMPDIFF(HOUR, a, b)"},
        {"a - INTERVAL '5' SECONDS", "-(a, 5(SECOND))"},
        {"INTERVAL '1 2' DAY(3) TO HOUR", "1 2(DAY, HOUR)"},
        {"INTERVAL n DAY", "*(n, 1(DAY))"},
        {"current_timestamp", "CURRENT_TIMESTAMP()"},
        {"`current_timestamp`", "current_timestamp"},
        {"COUNT(*)", "COUNT(*)"},
        {"'it''s'\n' on'", "'it''s on'"},
        {"U&'\\00e9\\+01F600\\D83D\\DE00\\\\'", "'é😀😀\\'"},
        {"E'a\\tb\\'\\x41'", "'a\tb''A'"},
        {"TRY_CAST(a AS ROW<x INT ARRAY, y MAP<STRING, DEC(5, 2)>>)",
         "TRY_CAST(a):ROW<`x` ARRAY<INT>, `y` MAP<STRING, DECIMAL(5, 2)>>"},
        {"CAST(a AS TIMESTAMP(3) WITH LOCAL TIME ZONE)", "CAST(a):TIMESTAMP_LTZ(3)"},
        {"CAST(a AS TIMESTAMP WITH LOCAL TIME ZONE)", "CAST(a):TIMESTAMP_LTZ(6)"},
        {"a IS NOT JSON ARRAY", "NOT(IS JSON(a, ARRAY))"},
        {"JSON_VALUE(a, p RETURNING INT DEFAULT 1 ON ERROR)",
         "JSON_VALUE(a, p, NULL, null, DEFAULT, 1):INT"},
        {"JSON_QUERY(a, p WITH ARRAY WRAPPER EMPTY ARRAY ON EMPTY)",
         "JSON_QUERY(a, p, UNCONDITIONAL, EMPTY ARRAY, NULL)"},
        {"JSON_OBJECT(KEY k VALUE value, 'b': NULL ABSENT ON NULL)",
         "JSON_OBJECT(ABSENT, k, value, 'b', null)"},
        {"JSON_ARRAY(NULL NULL ON NULL)", "JSON_ARRAY(NULL, null)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_STR(tree_of(cases[i][0]), cases[i][1]);
}

TEST(everyday_words_are_names) {
    static const char *const words[] = {
        "type",     "name",      "state", "action", "key",       "data",      "metadata",
        "password", "date",      "time",  "value",  "timestamp", "user",      "comment",
        "year",     "position",  "count", "map",    "primary",   "watermark", "language",
        "database", "partition", "model", "raw",    "if",        "金额",      "job",
    };
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        const char *w = words[i];
        Str sql = str_format(check_arena(),
                             "CREATE TABLE %s (%s INT); SELECT %s, t.%s AS %s FROM %s WHERE %s = 1;"
                             "INSERT INTO %s (%s) SELECT 1 %s FROM t %s; DESCRIBE %s",
                             w, w, w, w, w, w, w, w, w, w, w, w);
        CHECK_STR(str_from(first_error(sql.data)), "");
    }
}

TEST(every_keyword_is_found) {
    for (size_t i = 0; i < keyword_count; i++)
        CHECK(keyword_find(str_from(keywords[i].text)) == &keywords[i]);
}

TEST(a_statement_set_is_one_statement) {
    const char *inserts =
        "INSERT INTO a SELECT CASE WHEN x THEN 1 END; INSERT INTO b (c) VALUES 1;";
    const char *openings[] = {"BEGIN STATEMENT SET;", "EXECUTE STATEMENT SET BEGIN"};
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        Str open = str_format(check_arena(), "%s %s", openings[i], inserts);
        Str closed = str_format(check_arena(), "%s END;", open.data);
        CHECK(!sql_is_complete(open));
        CHECK(sql_is_complete(closed));
        CHECK_INT(parse_one(closed.data)->inserts.count, 2);
    }
}

TEST(completeness_sees_through_strings_and_comments) {
    CHECK(sql_is_complete(STR("SELECT ';'; -- it's done\n")));
    CHECK(sql_is_complete(STR(" /* ; */ // '")));
    CHECK(!sql_is_complete(STR("SELECT 1; SELECT ';")));
    CHECK(!sql_is_complete(STR("SELECT 1 -- ;")));
    CHECK(!sql_is_complete(STR("SELECT 1; /* ;")));
}

TEST(set_takes_bare_text) {
    static const char *const cases[][3] = {
        {"SET a.b-c=file:///tmp/x;", "a.b-c", "file:///tmp/x"},
        {"set a = 10 s -- ten\n;", "a", "10 s"},
        {"SET a = 'x;y'", "a", "x;y"},
        {"SET 'a' = ''", "a", ""},
        {"RESET a.b", "a.b", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Setting setting = parse_one(cases[i][0])->options.items[0];
        CHECK_STR(setting.key, cases[i][1]);
        CHECK_STR(setting.value, cases[i][2]);
    }
}

TEST(parsing_goes_on_after_an_error) {
    Script script = {STR(";; SELECT FROM; USE db"), 100};
    Statement *statement;
    Error err;
    CHECK(!parser_next(check_arena(), &script, &statement, &err));
    CHECK_INT(err.span.start, 110);
    CHECK_OK(parser_next(check_arena(), &script, &statement, &err), err);
    CHECK_INT(statement->kind, STATEMENT_USE);
    CHECK_OK(parser_next(check_arena(), &script, &statement, &err), err);
    CHECK(!statement);
}

static const char *repeated(const char *head, const char *before, const char *middle,
                            const char *after, size_t count) {
    CLEANUP(buffer_free) Buffer sql = {0};
    buffer_append_text(&sql, head);
    for (size_t i = 0; i < count; i++)
        buffer_append_text(&sql, before);
    buffer_append_text(&sql, middle);
    for (size_t i = 0; i < count; i++)
        buffer_append_text(&sql, after);
    return first_error(buffer_c_string(&sql));
}

TEST(nesting_and_size_are_limited) {
    CHECK_CONTAINS(repeated("SELECT ", "(", "1", ")", 10000), "nested more than");
    CHECK_CONTAINS(repeated("SELECT ", "1+", "1", "", 10000), "nested more than");
    CHECK_CONTAINS(repeated("SELECT ", "a.", "a", "", 10000), "nested more than");
    CHECK_CONTAINS(repeated("SELECT 1 FROM ", "t,", "t", "", 10000), "nested more than");
    CHECK_CONTAINS(repeated("", "SELECT * FROM (", "VALUES 1", ")", 400), "nested more than");
    CHECK_CONTAINS(repeated("CREATE TABLE t (a INT", " ARRAY", ")", "", 400), "nested more than");
    CHECK_CONTAINS(repeated("SELECT ", "CASE ", "1", " WHEN 1 THEN 1 WHEN 2 THEN 2 END", 40),
                   "terms");
    CHECK_STR(str_from(repeated("SELECT ", "'a'\n", "", "", 100)), "");
    const char *megabyte = str_format(check_arena(), "'%1048576s',", "").data;
    CHECK_CONTAINS(repeated("SELECT ", megabyte, "1", "", 17), "longer than 16 MB");
    CHECK_CONTAINS(repeated("SELECT ", "1,", "1", "", 10000), "more than 10000 columns");
    CHECK_STR(str_from(repeated("SELECT ", "a OR ", "a", "", 5000)), "");
    CHECK_STR(str_from(repeated("", "SELECT 1 UNION ALL ", "SELECT 1", "", 2000)), "");
    CHECK_STR(str_from(repeated("SELECT ", "CASE WHEN a THEN 1 ELSE ", "1", " END", 250)), "");
}

static const char sample_script[] =
    "CREATE TEMPORARY TABLE IF NOT EXISTS c.d.t (id BIGINT PRIMARY KEY NOT ENFORCED COMMENT 'x', "
    "r ROW<a INT 'a', b ARRAY<TIME(3)>> NOT NULL, m STRING METADATA FROM 'k' VIRTUAL, p AS "
    "PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND) PARTITIONED BY (m) WITH ('password' "
    "= 'é', 'url' = 'x://u:p@h') LIKE s (EXCLUDING ALL OVERWRITING OPTIONS); SET a=b; EXPLAIN "
    "STATEMENT SET BEGIN INSERT INTO t (a) WITH w (x) AS (VALUES (1, x'0a'), (2, U&'\\00e9')) "
    "SELECT /*+ LOOKUP('a'='b') */ DISTINCT t.*, CASE a WHEN 1 THEN 'a'\n'b' END, SUM(b) FILTER "
    "(WHERE c IS JSON), JSON_VALUE(j, '$' DEFAULT 1 ON EMPTY), TRIM(BOTH FROM E'\\n') FROM w LEFT "
    "JOIN d FOR SYSTEM_TIME AS OF w.p AS `d` ON (a, b) OVERLAPS (c, DATE '2024-01-01') GROUP BY "
    "a UNION ALL TABLE u; END; CREATE VIEW v AS SELECT -1.5e3; SHOW TABLES IN d NOT LIKE 'a%'";

// The sanitizers do the checking; every failure must also come with a place.
TEST(damaged_scripts_are_refused_with_a_place) {
    CHECK_STR(str_from(first_error(sample_script)), "");
    Str whole = str_from(sample_script);
    for (size_t at = 0; at < whole.len; at++) {
        const char *damaged[] = {
            str_format(check_arena(), "%.*s", (int)at, whole.data).data,
            str_format(check_arena(), "%.*s%s", (int)at, whole.data, whole.data + at + 1).data,
        };
        for (size_t i = 0; i < COUNT_OF(damaged); i++) {
            Str error = str_from(first_error(damaged[i]));
            CHECK(error.len == 0 || str_starts_with(error, STR("job.sql:")));
        }
    }
}
