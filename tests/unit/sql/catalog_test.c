#include "catalog/catalog.h"
#include "fixture.h"

static bool run_statement(Catalog *catalog, const Statement *statement, Buffer *out, Error *err) {
    Arena *arena = check_arena();
    TRY(catalog_refuse_declared_functions(catalog, statement, err));
    if (statement->kind == STATEMENT_SHOW_CREATE)
        return catalog_show_create(catalog, statement, out, err);
    if (statement->kind == STATEMENT_SHOW) {
        StrList names;
        TRY(catalog_list(catalog, arena, statement, &names, err));
        for (size_t i = 0; i < names.count; i++)
            buffer_printf(out, "%s ", names.items[i].data);
        return true;
    }
    bool is_table = statement->object == OBJECT_TABLE || statement->object == OBJECT_VIEW;
    if (statement->kind != STATEMENT_CREATE || !is_table)
        return catalog_execute(catalog, statement, err);
    const CatalogTable *table;
    TRY(catalog_build_table(catalog, arena, statement, &table, err));
    if (table)
        TRY(catalog_add_table(catalog, arena, table, err));
    return true;
}

// What the script shows, followed by its error and hint if it fails.
static Str run(const char *sql) {
    CLEANUP(catalog_free) Catalog *catalog = catalog_new(&(Variables){0});
    CLEANUP(buffer_free) Buffer out = {0};
    Script script = {str_from(sql)};
    for (;;) {
        Statement *statement;
        Error err;
        CHECK_OK(parser_next(check_arena(), &script, &statement, &err), err);
        if (!statement)
            break;
        if (!run_statement(catalog, statement, &out, &err)) {
            buffer_printf(&out, "%s; %s", err.message, err.hint);
            break;
        }
    }
    return str_copy(check_arena(), buffer_str(&out));
}

TEST(objects_are_created_listed_and_dropped) {
    CHECK_STR(
        run("CREATE TABLE b (a INT); CREATE TEMPORARY TABLE b (a INT);"
            "CREATE VIEW ab AS SELECT 1; SHOW TABLES; SHOW VIEWS; SHOW TABLES NOT ILIKE 'A_'"),
        "ab b ab b ");
    CHECK_STR(run("CREATE CATALOG c WITH ('type' = 'generic_in_memory'); USE CATALOG c;"
                  "CREATE DATABASE d; CREATE TABLE d.t (a INT); SHOW TABLES FROM c.d;"
                  "DROP DATABASE d CASCADE; CREATE DATABASE d; SHOW TABLES IN d; SHOW DATABASES"),
              "t d default ");
}

TEST(faulty_definitions_are_explained) {
    static const char *const cases[][2] = {
        {"CREATE TABLE x.u (a INT)", "database \"x\" does not exist"},
        {"CREATE TABLE a.b.c.u (a INT)", "too many parts"},
        {"CREATE VIEW orders AS SELECT 1", "table \"orders\" already exists"},
        {"DROP TABLE ordrs", "Did you mean \"orders\""},
        {"DROP VIEW orders", "Use DROP TABLE"},
        {"CREATE TEMPORARY TABLE u (a INT); DROP TABLE IF EXISTS u", "Use DROP TEMPORARY TABLE"},
        {"DROP DATABASE default_database", "is in use"},
        {"CREATE DATABASE d; USE d; DROP DATABASE default_database", "Add CASCADE"},
        {"CREATE DATABASE d; USE d; DROP TABLE orders", "one in default_catalog.default_database"},
        {"CREATE CATALOG c WITH ('type' = 'hive')", "type \"hive\" is not supported"},
        {"CREATE TABLE u (a INT, a AS 1)", "\"a\" is declared twice"},
        {"CREATE TABLE u (id INT, PRIMARY KEY (ID) NOT ENFORCED)", "Did you mean \"id\""},
        {"CREATE TABLE u (a AS 1, PRIMARY KEY (a) NOT ENFORCED)", "the computed column \"a\""},
        {"CREATE TABLE u (id INT) LIKE orders", "already gives the table a column \"id\""},
        {"CREATE TABLE u WITH ('k' = '2') LIKE orders (INCLUDING ALL)", "OVERWRITING OPTIONS"},
        {"CREATE FUNCTION f AS 'a.B'; CREATE VIEW v AS SELECT F(1)", "needs Flink"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Str sql = str_format(check_arena(), "CREATE TABLE orders (id INT) WITH ('k' = '1'); %s",
                             cases[i][0]);
        CHECK_CONTAINS(run(sql.data).data, cases[i][1]);
    }
}

TEST(show_create_merges_like_masks_secrets_and_parses_again) {
    Str shown = run("CREATE TABLE t (id INT COMMENT 'it''s', c AS id + 1, m INT METADATA FROM 'k',"
                    "  PRIMARY KEY (id) NOT ENFORCED) WITH ('password' = 'x', 'url' = 'a://u:p@h');"
                    "CREATE TABLE u (ts TIMESTAMP(3), c AS (id + 2) * 3, WATERMARK FOR ts AS ts)"
                    "  PARTITIONED BY (id) LIKE t (OVERWRITING GENERATED); SHOW CREATE TABLE u");
    CHECK_STR(shown, "CREATE TABLE `default_catalog`.`default_database`.`u` (\n"
                     "  `id` INT NOT NULL COMMENT 'it''s',\n"
                     "  `c` AS (id + 2) * 3,\n"
                     "  `m` INT METADATA FROM 'k',\n"
                     "  `ts` TIMESTAMP(3),\n"
                     "  WATERMARK FOR `ts` AS ts,\n"
                     "  PRIMARY KEY (`id`) NOT ENFORCED\n"
                     ")\n"
                     "PARTITIONED BY (`id`)\n"
                     "WITH (\n"
                     "  'password' = '******',\n"
                     "  'url' = 'a://u:******@h'\n"
                     ")\n");
    CHECK_STR(run(str_format(check_arena(), "%s; SHOW CREATE TABLE u", shown.data).data),
              shown.data);
}

static Str resolved(const char *options, const Variables *variables) {
    Str sql = str_format(check_arena(), "CREATE TABLE t (a INT) WITH (%s)", options);
    CatalogTable table = {.options = parse_one(sql.data)->options};
    Settings settings;
    Error err;
    if (!table_resolve_options(check_arena(), &table, false, NULL, variables, &settings, &err))
        return str_copy(check_arena(), str_from(err.message));
    CLEANUP(buffer_free) Buffer out = {0};
    for (size_t i = 0; i < settings.count; i++) {
        Setting setting = settings.items[i];
        buffer_printf(&out, "%s=%s%s%s ", setting.key.data, setting.value.data,
                      setting.secret ? "(secret)" : "", setting.unresolved ? "(unresolved)" : "");
    }
    return str_copy(check_arena(), buffer_str(&out));
}

TEST(older_option_spellings_are_translated) {
    CHECK_STR(resolved("'connector.type' = 'jdbc', 'connector.table' = 't', 'connector.url' = 'u',"
                       "'connector.write.flush.max-rows' = '1', 'format.type' = 'csv',"
                       "'format.field-delimiter' = '|', 'connector.read.fetch-size' = '9',"
                       "'connector.properties.0.key' = 'a', 'connector.properties.0.value' = 'b'",
                       &(Variables){0}),
              "connector=jdbc table-name=t url=u sink.buffer-flush.max-rows=1 format=csv "
              "csv.field-delimiter=| scan.fetch-size=9 properties.a=b ");
}

TEST(variables_come_from_flags_and_then_the_environment) {
    Variables variables = {0};
    settings_put(check_arena(), &variables.given, (Setting){STR("db.key"), STR("${x}")});
    setenv("DB_KEY", "hidden", 1);
    setenv("DB_PORT", "3306", 1);
    CHECK_STR(resolved("'a' = 'h:${db.port}/${ ${}', 'b' = '${secret_values.db.key}'", &variables),
              "a=h:3306/${ ${} b=${x}(secret) ");
    CHECK_STR(resolved("'a' = '${no.such}'", &variables), "the variable \"no.such\" has no value");
    unsetenv("DB_KEY");
    unsetenv("DB_PORT");
}
