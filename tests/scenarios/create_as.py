"""CREATE TABLE ... AS SELECT, CREATE TABLE ... AS TABLE and CREATE DATABASE ... AS DATABASE."""
from pipeline_jobs import catalogs, edit
from scenario_world import World, also_on_mysql

PRINT = "WITH ('connector' = 'print')"
PAIRS = "SELECT * FROM (VALUES (1, 'a'), (2, 'b')) AS t(id, name)"


def tables_in(w: World, schema: str):
    return w.postgres.query(f"SELECT tablename FROM pg_tables WHERE schemaname = '{schema}'")


def scenario_as_select_declares_and_fills_a_table(w: World) -> None:
    for head, first_row in {
        "": "+I[1, a]",
        "(name, id)": "+I[a, 1]",
        "(extra DATE, id DOUBLE, twice AS id * 2)": "+I[null, 1.0, a]",
    }.items():
        assert w.sql(f"CREATE TABLE t {head} {PRINT} AS {PAIRS}").out.splitlines()[0] == first_row
    done = w.sql(f"""
        CREATE TABLE t (PRIMARY KEY (id) NOT ENFORCED)
        WITH ('connector' = 'jdbc', 'url' = 'jdbc:sqlite:mart.db', 'table-name' = 't') AS {PAIRS};
        CREATE TABLE IF NOT EXISTS t {PRINT} AS SELECT 2 AS id, 'c' AS name;
        CREATE TABLE u {PRINT} AS TABLE t ADD COLUMN (loud AS UPPER(name) FIRST, ten AS id * 10 AFTER id)""")
    assert done.out == "+I[A, 1, 10, a]\n+I[C, 2, 20, c]\n"


def scenario_what_is_not_run_is_not_created(w: World) -> None:
    create = f"CREATE TABLE t {PRINT} AS {PAIRS}"
    assert w.sql(f"EXPLAIN {create}; {create}").out.endswith("+I[1, a]\n+I[2, b]\n")
    for statement, cause in {
        f"{create}; {create}": 'table "t" already exists',
        f"EXECUTE STATEMENT SET BEGIN {create}; {create}; END": "twice",
        f"CREATE TABLE t {PRINT} AS SELECT NULL AS n": "NULL",
        f"CREATE TABLE t (id) {PRINT} AS {PAIRS}": "the list has 1 columns, but the query has 2",
        f"CREATE TABLE t (id AS 1) {PRINT} AS {PAIRS}": "must be a physical one",
        f"CREATE TABLE t (id) {PRINT}": 'expected a type for column "id"',
        "CREATE DATABASE d AS DATABASE default_database INCLUDING ALL TABLES": "needs a database of a hologres",
    }.items():
        assert cause in w.sql(statement, status=2).err, statement
    w.millrace("--catalog", "defs.db", stdin=f"CREATE TABLE t WITH ('connector' = 'none') AS {PAIRS}", status=2)
    w.millrace("--catalog", "defs.db", stdin=create)


def scenario_as_select_into_live_catalogs(w: World) -> None:
    w.source.create_items(20)
    totals = "SELECT grp, SUM(qty) AS total FROM src.shop.items GROUP BY grp"
    creates = [f"CREATE TABLE IF NOT EXISTS {name} (PRIMARY KEY (grp) NOT ENFORCED) AS {totals};"
               for name in ("pg.mart.`ods.totals`", "lite.`mart.db`.totals")]
    job = w.start(catalogs(w), f"BEGIN STATEMENT SET; {''.join(creates)} END").streaming()
    job.stop().restart()
    w.source.run("DELETE FROM items WHERE grp = 1 OR id = 2")
    for database, table in ((w.postgres, "ods.totals"), (w.sqlite, "totals")):
        w.expect(database.query(f"SELECT * FROM {table}"), totals.replace("src.", ""))
    assert "Add IF NOT EXISTS" in w.sql(f"{catalogs(w)}; CREATE TABLE pg.mart.`ods.totals` AS {PAIRS}", status=2).err


@also_on_mysql
def scenario_as_table_follows_rows_and_columns(w: World) -> None:
    w.source.create_items(10)
    w.source.create_items([99], table="ITEMS")
    job = w.start(catalogs(w), "USE CATALOG dw", """
        CREATE TABLE IF NOT EXISTS `ods.copy` (PRIMARY KEY (id, grp) NOT ENFORCED) COMMENT 'a copy' PARTITIONED BY (grp)
        WITH ('connector' = 'hologres', 'createparttable' = 'true')
        AS TABLE src.shop.items /*+ OPTIONS('server-id' = '7001-7004') */
        ADD COLUMN (loud AS UPPER(note) COMMENT 'shouted' AFTER id, one AS 1 FIRST)""").streaming()
    w.source.run("ALTER TABLE items ADD extra INT FIRST; UPDATE items SET extra = id, grp = 9 WHERE id < 4")
    job.kill().restart()
    w.source.run("DELETE FROM items WHERE id = 3")
    w.expect(w.postgres.query("SELECT * FROM ods.copy"), "SELECT 1, id, UPPER(note), grp, qty, note, extra FROM items")
    assert w.postgres.rows("""SELECT obj_description(oid), col_description(oid, 3), relkind::text FROM pg_class
                              WHERE relname = 'copy'""") == [("a copy", "shouted", "p")]


def scenario_an_existing_target_must_match(w: World) -> None:
    w.source.create_items(3)
    w.postgres.run("CREATE TABLE items (id INT PRIMARY KEY, grp INT, qty BIGINT)")
    job = w.start(catalogs(w), "CREATE TABLE IF NOT EXISTS pg.mart.items AS TABLE src.shop.items")
    job.exits(1, saying="note")
    w.postgres.run("ALTER TABLE items ADD note TEXT")
    job.restart()
    w.expect_copy(w.postgres)
    missing = w.sql(f"{catalogs(w)}; CREATE TABLE pg.mart.other AS TABLE src.shop.nothing", status=2)
    assert 'table "src.shop.nothing" does not exist' in missing.err


def scenario_a_pattern_merges_shards(w: World) -> None:
    w.server.admin("CREATE DATABASE shop2")
    for table in ("user1", "user2", "shop2.user1", "username"):
        w.source.create_items(2, table=table)
    w.start(catalogs(w), "CREATE TABLE IF NOT EXISTS mart.mart.users AS TABLE src.`shop.?`.`user[0-9]{1,2}`").streaming()
    w.source.run("DELETE FROM user2 WHERE id = 1")
    w.expect(w.mysql.query("SELECT _db_name, _table_name, id FROM users"),
             [("shop", "user1", 1), ("shop", "user1", 2), ("shop", "user2", 2), ("shop2", "user1", 1), ("shop2", "user1", 2)])


def scenario_a_statement_set_shares_one_log_connection(w: World) -> None:
    for table in ("items", "orders", "tmp_1"):
        w.source.create_items(5, table=table)
    job = w.start(catalogs(w), "SET 'table.cdas.scan.newly-added-table.enabled' = 'true'", """
        BEGIN STATEMENT SET;
        CREATE DATABASE IF NOT EXISTS dw.mart WITH ('schemaname' = 'ods')
        AS DATABASE src.shop INCLUDING ALL TABLES EXCLUDING TABLE 'tmp_.*';
        CREATE DATABASE IF NOT EXISTS mart.mart AS DATABASE src.shop INCLUDING TABLE 'items|nothing';
        CREATE TABLE IF NOT EXISTS lite.`mart.db`.items AS TABLE src.shop.items;
        END""").streaming()
    assert len(w.server.admin("SELECT 1 FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%%'")) == 1
    job.stop()
    w.source.create_items(3, table="later")
    w.source.run("ALTER TABLE items ADD extra INT; UPDATE items SET extra = id")
    edit(job, "items|nothing", "items|orders").restart()
    w.expect(tables_in(w, "ods"), [("items",), ("orders",), ("later",)])
    w.expect(w.postgres.query("SELECT * FROM ods.later"), "SELECT * FROM later")
    w.expect_copy(w.mysql, "SELECT * FROM orders")
    for database, table in ((w.postgres, "ods.items"), (w.mysql, "items"), (w.sqlite, "items")):
        w.expect(database.query(f"SELECT * FROM {table}"))


def scenario_as_database_creates_the_database(w: World) -> None:
    w.source.create_items(2)
    w.write("job.sql", f"""{catalogs(w)}; CREATE DATABASE dw.`Fresh` AS DATABASE src.shop INCLUDING ALL TABLES
                           /*+ OPTIONS('scan.startup.mode' = 'snapshot') */""")
    w.postgres_server.admin("ALTER ROLE writer CREATEDB")
    try:
        w.millrace("explain", "job.sql")
        w.millrace("run", "job.sql")
        with w.postgres_server.connect("Fresh") as fresh:
            assert fresh.execute("SELECT COUNT(*) FROM items").fetchall() == [(2,)]
        assert 'database "Fresh" already exists' in w.millrace("run", "job.sql", status=2).err
    finally:
        w.postgres_server.admin("ALTER ROLE writer NOCREATEDB", 'DROP DATABASE IF EXISTS "Fresh" WITH (FORCE)')
