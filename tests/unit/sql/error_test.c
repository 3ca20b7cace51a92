#include "fixture.h"
#include "sql/secrets.h"

TEST(syntax_errors_say_what_would_mend_them) {
    static const char *const cases[][2] = {
        {"SELCT 1", "\"SELCT\" meant to be SELECT"},
        {"SELECT a FORM t", "\"FORM\" meant to be FROM"},
        {"SELECT a FROM t WHER a = 1", "\"WHER\" meant to be WHERE"},
        {"SELECT a FROM t WHERE a = 1 ADN b", "\"ADN\" meant to be AND"},
        {"CREATE TABEL t (a INT)", "meant to be TABLE"},
        {"CREATE TABLE t (a INT, PRIMARY KEY (a) NOT ENFORCE)", "expected ENFORCED"},
        {"CREATE TABLE t (order INT)", "backticks: `order`"},
        {"SELECT a, left FROM t", "backticks: `left`"},
        {"SELECT a, order FROM t", "backticks: `order`"},
        {"SELECT a, FROM t", "Remove the comma"},
        {"CREATE TABLE t (a INT,) WITH ()", "Remove the comma"},
        {"CREATE TABLE t (a INT) WITH ('a' = 'b',)", "Remove the comma"},
        {"CREATE TABLE t (a INT\n b INT)", "A comma may be missing"},
        {"CREATE TABLE t (a INT) WITH ('a' = 'b'\n 'c' = 'd')", "expected \",\" or \")\""},
        {"CREATE TABLE t (a INT) WITH ('a' = 1)", "single quotes"},
        {"CREATE TABLE t (a INT) WITH ('a' = 'b, 'c' = 'd')", "A quote may be missing"},
        {"CREATE TABLE t (a INT)\nINSERT INTO t VALUES (1)",
         "semicolon may be missing before INSERT"},
        {"SELECT * FROM t\nSHOW TABLES", "semicolon may be missing before SHOW"},
        {"BEGIN STATEMENT SET; INSERT INTO t VALUES 1;", "expected CREATE, END or INSERT"},
        {"SELECT \"a\"", "double quotes"},
        {"SELECT 'a", "1:8: error: the string that starts here is never closed"},
        {"SELECT 1 /* a", "comment that starts here"},
        {"SELECT a，b", "full-width form of ,"},
        {"SELECT ‘a’", "typographic quote"},
        {"SELECT 1 +", "expected an expression"},
        {"CREATE TABLE t (a, b)", "expected a type"},
        {"CREATE TABLE t (a DATETIME)", "Did you mean \"TIMESTAMP\""},
        {"CREATE TABLE t (a BIGINT UNSIGNED)", "no unsigned types"},
        {"CREATE TABLE t (a DECIMAL(39, 2))", "from 1 to 38"},
        {"CREATE TABLE t (a INT(11))", "takes no size"},
        {"SELECT INTERVAL '1' MINUT", "Did you mean \"MINUTE\""},
        {"SELECT U&'\\D83D'", "malformed escape"},
        {"SELECT 1;\n-- caf\xE9\n", "job.sql:2:7: error: the text is not UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_CONTAINS(first_error(cases[i][0]), cases[i][1]);
}

TEST(what_is_not_built_is_refused_by_name) {
    static const char *const cases[][2] = {
        {"CREATE MATERIALIZED TABLE t", "CREATE MATERIALIZED TABLE"},
        {"ALTER DATABASE d SET ('a' = 'b')", "ALTER DATABASE"},
        {"delete from t", "DELETE"},
        {"INSERT OVERWRITE t SELECT 1", "INSERT OVERWRITE"},
        {"SELECT * FROM t MATCH_RECOGNIZE (PATTERN (A | B)", "an alternative in a pattern"},
        {"SELECT * FROM t MATCH_RECOGNIZE (PATTERN ((A B)+)", "a group in a pattern"},
        {"SELECT LISTAGG(a) WITHIN GROUP (ORDER BY a) FROM t", "WITHIN GROUP"},
        {"CREATE TABLE t (a MULTISET<INT>)", "MULTISET"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_CONTAINS(first_error(cases[i][0]),
                       str_format(check_arena(), "error: %s is not supported", cases[i][1]).data);
}

TEST(the_caret_stays_under_wide_characters) {
    CHECK_STR(str_from(first_error("\xEF\xBB\xBFSELECT 1;\r\n\tSELECT '金额' a bcd;\r\n")),
              "job.sql:2:16: error: syntax error: unexpected \"bcd\"\n"
              "      SELECT '金额' a bcd;\n"
              "                      ^~~\n");
}

TEST(a_long_line_is_shown_in_part) {
    Str sql = str_format(check_arena(), "SELECT 1%5000s)%5000s;", "", "");
    const char *error = first_error(sql.data);
    CHECK(strlen(error) < 500);
    CHECK_CONTAINS(error, "job.sql:1:5009:");
    CHECK_CONTAINS(error, str_format(check_arena(), " ...\n%105s^\n", "").data);
}

TEST(errors_never_show_a_secret) {
    static const char *const options[] = {
        "'password' = 'hunter2' 'a' = 'b'",
        "'password' 'hunter2'",
        "'password' : 'hunter2'",
        "'password' = hunter2",
        "'password' = hunter2'",
        "'password' = \"hunter2\"",
        "\"password\" = \"hunter2\"",
        "'password = 'hunter2'",
        "password = 'hunter2'",
        "'password' = 'hunter2",
        "'password' = 'a'hunter2'",
        "'password' = 'a''b, hunter2',",
        "'password' =\n'hunter2' x",
        "'password' = ‘hunter2’",
        "'user' = 'bob, 'password' = 'hunter2'",
        "'password' = 'a' hunter2'",
        "'a' = 'token: ', 'password' = 'hunter2',",
        "'pasword' = 'hunter2',",
        "'s3.secret-key' = 'hunter2',",
        "'properties.sasl.jaas.config' = 'x y=\"hunter2\";',",
        "'url' = 'jdbc:mysql://bob:hunter2@host/db',",
        "'url' = 'jdbc:mysql://host/db?user=bob&password=hunter2&a=b',",
        "'a' = 1 -- 'password' = 'hunter2'",
    };
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        Str sql = str_format(check_arena(), "CREATE TABLE t (a INT) WITH (%s)", options[i]);
        const char *error = first_error(sql.data);
        CHECK_CONTAINS(error, "******");
        CHECK_STR(str_from(strstr(error, "hunter2") ? error : ""), "");
    }
}

TEST(only_secrets_are_kept_from_history) {
    CHECK(sql_holds_secret(STR("SET s3.secret.key = abc;")));
    CHECK(!sql_holds_secret(STR("CREATE TABLE t (password STRING COMMENT 'x', `token` INT)")));
    CHECK(!sql_holds_secret(STR("WITH ('password' = '${secret_values.db}')")));
    CHECK(!sql_holds_secret(STR("WITH ('url' = 'jdbc:mysql://host:3306/db')")));
    CHECK(!sql_holds_secret(STR("SELECT 1 FROM a JOIN b ON a.token = b.token")));
}
