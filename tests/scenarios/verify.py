"""`millrace verify`: it finds exactly the rows that were tampered with, and mends them."""
import csv
import io

from pipeline_jobs import catalogs
from scenario_database import Database, items, keyed
from scenario_job import Job
from scenario_process import Outcome
from scenario_world import World, also_on_mysql

PROMPT = {"sink.buffer-flush.interval": "100ms"}
COPY = "INSERT INTO dst SELECT * FROM src"


def verify(w: World, job: Job, *flags: str, status: int = 0, patience: str = "0s") -> Outcome:
    """With no patience, it is for a target that the test knows to have caught up."""
    return w.millrace("verify", job.script, "--output", "csv", "-D", f"execution.verify.patience={patience}", *flags,
                      status=status)


def listed(outcome: Outcome) -> set[tuple[str, ...]]:
    rows = [(row["table"], row["key"], row["problem"]) for row in csv.DictReader(io.StringIO(outcome.out))]
    assert len(rows) == len(set(rows)), rows
    return set(rows)


def scenario_tampering_under_load_is_found_and_repaired(w: World) -> None:
    w.source.create_items(9000)  # More than one page.
    w.postgres.create_items()
    job = w.start(w.cdc(), w.postgres.declare(options=PROMPT), COPY).streaming()
    w.expect_copy(w.postgres)
    with w.churn(50, gap_s=0.005):
        w.postgres.run("""UPDATE items SET qty = -1, note = NULL WHERE id = 8192; UPDATE items SET note = '' WHERE id = 100;
                          DELETE FROM items WHERE id IN (8193, 9000); INSERT INTO items VALUES (-4, 0, 0, ''), (9001, 0, 0, '')""")
        wanted = {("items", f"id = {key}", problem) for problem, keys in
                  {"changed": (100, 8192), "missing": (8193, 9000), "extra": (-4, 9001)}.items() for key in keys}
        found = verify(w, job, status=1, patience="4s")
        assert listed(found) == wanted and "2 missing, 2 extra, 2 changed" in found.err, found
        assert "qty is -1, not 8192; note is NULL, not 'note 8192'" in found.out
        assert listed(verify(w, job, "--repair")) >= wanted
        assert verify(w, job, patience="30s").out == ""
    w.expect_copy(w.postgres)


def scenario_a_repair_that_races_the_job_leaves_no_stale_row(w: World) -> None:
    """With no patience, the rows in flight are taken for wrong ones, and written by both."""
    w.source.create_items(210)
    w.postgres.create_items()
    job = w.start(w.cdc(), w.postgres.declare(options={"sink.buffer-flush.interval": "1ms"}), COPY).streaming()
    with w.churn(200):
        for _ in range(3):
            w.postgres.run("UPDATE items SET qty = -1 WHERE id IN (SELECT id FROM items FOR UPDATE SKIP LOCKED)")
            assert "all repaired" in verify(w, job, "--repair").err
    w.expect_copy(w.postgres)


def tamper_with_a_filtered_copy(w: World, target: Database) -> None:
    w.source.create_items(20)
    target.run("CREATE TABLE big (code VARCHAR(20) PRIMARY KEY, twice BIGINT, seen VARCHAR(40))")
    sink = target.declare(keyed("code STRING, twice BIGINT, seen STRING", "code"), PROMPT, table="big")
    job = w.start(w.cdc(), sink, """INSERT INTO dst SELECT CAST(id AS STRING), qty * 2, CAST(NOW() AS STRING)
                                    FROM src WHERE qty > 10""").streaming()
    got, wanted = target.query("SELECT code, twice FROM big"), "SELECT id, qty * 2 FROM items WHERE qty > 10"
    w.expect(got, wanted)
    target.run("""INSERT INTO big VALUES ('3', 6, ''), ('011', 22, ''), ('it''s', 0, '');
                  UPDATE big SET twice = 0 WHERE code = '12'; UPDATE big SET seen = '' WHERE code = '13';
                  DELETE FROM big WHERE code = '14'""")
    found = verify(w, job, "--repair")
    assert {row[1:] for row in listed(found)} == {
        ("code = '3'", "extra"), ("code = '011'", "extra"), ("code = 'it''s'", "extra"),
        ("code = '12'", "changed"), ("code = '14'", "missing")}, found
    assert 'column "seen" is left out' in found.err
    w.expect(got, wanted)


def scenario_a_filtered_copy_in_sqlite(w: World) -> None:
    tamper_with_a_filtered_copy(w, w.sqlite)


@also_on_mysql
def scenario_a_filtered_copy_in_mysql(w: World) -> None:
    tamper_with_a_filtered_copy(w, w.mysql)


def scenario_keys_that_the_target_takes_as_equal(w: World) -> None:
    w.source.create_items(["a", "b", "c"], "VARCHAR(9)")
    w.mysql.create_items(0, "VARCHAR(9)")
    job = w.start(w.cdc(items("STRING")), w.mysql.declare(items("STRING"), PROMPT), COPY)
    w.expect_copy(w.mysql)
    w.mysql.run("UPDATE items SET id = 'B' WHERE id = 'b'")
    assert listed(verify(w, job, "--repair")) == {("items", "id = 'B'", "extra"), ("items", "id = 'b'", "missing")}
    w.expect_copy(w.mysql)


def scenario_a_key_that_the_target_respells_is_not_extra(w: World) -> None:
    keys = ["A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "b0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]
    w.source.create_items(keys, "CHAR(36)")
    w.postgres.create_items(0, "UUID")
    job = w.start(w.cdc(items("STRING")), w.postgres.declare(items("STRING"), PROMPT), COPY)
    w.expect(w.postgres.query("SELECT id::text FROM items"), [(key.lower(),) for key in keys])
    assert "2 rows compared; no difference" in verify(w, job, "--repair").err


def scenario_a_key_that_the_target_rounds_or_loses_is_refused(w: World) -> None:
    """It would lead back to no source row, and so be deleted."""
    for table, declared, source, target, key in (
            ("times", "TIMESTAMP(3)", "DATETIME(3)", "TIMESTAMP(0)", "2025-01-01 10:00:00.2"),
            ("prices", "DECIMAL(9, 4)", "DECIMAL(9, 4)", "NUMERIC(9, 2)", "1.2345"),
            ("uuids", "STRING", "CHAR(36) COLLATE utf8mb4_bin", "UUID", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11")):
        w.source.run(f"CREATE TABLE {table} (id {source} PRIMARY KEY); INSERT INTO {table} VALUES ('{key}')")
        w.postgres.run(f"CREATE TABLE {table} (id {target} PRIMARY KEY); INSERT INTO {table} VALUES ('{key}')")
        columns = keyed(f"id {declared}")
        w.write("job.sql", f"{w.cdc(columns, table=table)}; {w.postgres.declare(columns, table=table)}; {COPY};")
        assert "does not hold, unchanged" in w.millrace("verify", "job.sql", "--repair", status=2).err


def scenario_what_a_column_rounds_or_respells_is_no_difference(w: World) -> None:
    w.source.run("""CREATE TABLE items (id CHAR(4) PRIMARY KEY, at DATETIME(6), price DECIMAL(9, 4), real_ DOUBLE, doc JSON);
                    INSERT INTO items VALUES ('a', '2025-01-01 10:00:00.7', 1.2355, 0.1, '{"b":[1,2.50],"a":"\\\\u00e9"}')""")
    w.postgres.run("CREATE TABLE items (id CHAR(6) PRIMARY KEY, at TIMESTAMP(0), price NUMERIC(9, 2), real_ REAL, doc JSONB)")
    columns = keyed("id STRING, `at` TIMESTAMP(6), price DECIMAL(9, 4), real_ DOUBLE, doc STRING")
    job = w.start(w.cdc(columns), w.postgres.declare(columns, PROMPT), COPY)
    w.expect(w.postgres.query("SELECT COUNT(*) FROM items"), [(1,)])
    assert "1 row compared; no difference" in verify(w, job).err
    w.postgres.run("""UPDATE items SET at = at + INTERVAL '1 s', price = 1.25, real_ = 0.1001,
                      doc = '{"b": [2.5, 1], "a": "é"}'""")
    found = verify(w, job, status=1).out
    assert all(f"{column} is " in found for column in ("at", "price", "real_", "doc")), found


@also_on_mysql
def scenario_a_pipeline_with_every_type_shards_and_a_transform(w: World) -> None:
    for shard, keys in (("part_1", [1, 2, 3]), ("part_2", [3, 4])):
        w.source.create_items(keys, table=shard)
    w.source.run("""CREATE TABLE typed (a BIGINT UNSIGNED, b TIMESTAMP(3), c VARBINARY(4), flag TINYINT(1), f FLOAT, d DATE,
                      t TIME(3), y YEAR, e ENUM('x', 'y'), s SET('p', 'q'), bits BIT(9), j JSON, g POINT, n DECIMAL(50, 2),
                      l VARCHAR(9) CHARACTER SET latin1, PRIMARY KEY (a, b, c));
                    INSERT INTO typed VALUES (18446744073709551615, '2025-06-01 01:02:03.004', X'00ff', 1, 1.1, '2025-02-03',
                      '04:05:06.7', 2024, 'y', 'p,q', 300, '{"k": [1]}', POINT(1, 2), 12.5, 'é')""")
    w.server.set_time_zone("Asia/Shanghai")
    job = w.pipeline(r"shop.\.*", {"server-time-zone": "Asia/Shanghai"}, rules=r"""
transform:
  - source-table: shop.part_\.*
    projection: id, qty + 1 AS more, __table_name__ AS shard
    filter: id <> 2
    primary-keys: shard, id
route:
  - source-table: shop.part_\.*
    sink-table: shop.whole
""").streaming()
    whole = [(1, 2, "part_1"), (3, 4, "part_1"), (3, 2, "part_2"), (4, 3, "part_2")]
    w.expect(w.postgres.query("SELECT * FROM shop.whole"), whole)
    w.expect(w.postgres.query("SELECT COUNT(*) FROM shop.typed"), [(1,)])
    typed = w.postgres.rows("SELECT * FROM shop.typed")
    assert verify(w, job).err.count("no difference") == 2
    w.postgres.run("UPDATE shop.whole SET shard = 'part_2' WHERE id = 1; UPDATE shop.typed SET e = 'x'")
    assert {(row[0], row[2]) for row in listed(verify(w, job, "--repair"))} == {
        ("shop.whole", "extra"), ("shop.whole", "missing"), ("shop.typed", "changed")}
    w.expect(w.postgres.query("SELECT * FROM shop.whole"), whole)
    assert w.postgres.rows("SELECT * FROM shop.typed") == typed


def scenario_two_jobs_may_fill_one_table_from_plain_tables(w: World) -> None:
    w.sqlite.create_items([1, 2], table="first")
    w.sqlite.create_items([3], table="second")
    job = w.run(w.sqlite.declare(), w.sqlite.declare(name="again").replace("mart.db", "./mart.db"),
                w.sqlite.declare(table="first", name="a"), w.sqlite.declare(table="second", name="b"),
                "INSERT INTO dst SELECT * FROM a", "INSERT INTO again SELECT * FROM b")
    assert "items: 3 rows compared; no difference" in verify(w, job, "--repair").err


def scenario_tables_and_databases_that_create_as_fills(w: World) -> None:
    for table in ("items", "user1", "user2"):
        w.source.create_items(3, table=table)
    job = w.start(catalogs(w), """BEGIN STATEMENT SET;
        CREATE DATABASE IF NOT EXISTS dw.mart WITH ('schemaname' = 'ods') AS DATABASE src.shop INCLUDING TABLE 'items|user1';
        CREATE TABLE IF NOT EXISTS mart.mart.users AS TABLE src.shop.`user[0-9]`;
        CREATE TABLE IF NOT EXISTS lite.`mart.db`.loud AS TABLE src.shop.items ADD COLUMN (loud AS UPPER(note));
        CREATE TABLE IF NOT EXISTS pg.mart.few (PRIMARY KEY (id) NOT ENFORCED)
        AS SELECT id, qty FROM src.shop.items WHERE id > 1;
        END""").streaming()
    copies = [(w.postgres, "ods.items", "SELECT * FROM items"), (w.postgres, "ods.user1", "SELECT * FROM user1"),
              (w.postgres, "few", "SELECT id, qty FROM items WHERE id > 1"),
              (w.mysql, "users", "SELECT 'shop', 'user1', u.* FROM user1 u UNION SELECT 'shop', 'user2', u.* FROM user2 u"),
              (w.sqlite, "loud", "SELECT *, UPPER(note) FROM items")]

    def expect_copies() -> None:
        for database, table, wanted in copies:
            w.expect(database.query(f"SELECT * FROM {table}"), wanted)

    expect_copies()
    assert verify(w, job).err.count("no difference") == len(copies)
    w.postgres.run("DELETE FROM ods.items WHERE id = 1; INSERT INTO few VALUES (1, 1)")
    w.mysql.run("UPDATE users SET _table_name = 'user3' WHERE _table_name = 'user2' AND id = 2")
    w.sqlite.run("UPDATE loud SET loud = note WHERE id = 3")
    assert {(row[0].split(".")[-1], row[2]) for row in listed(verify(w, job, "--repair"))} == {
        ("items", "missing"), ("few", "extra"), ("users", "extra"), ("users", "missing"), ("loud", "changed")}
    expect_copies()


def scenario_other_jobs_are_refused_with_the_reason(w: World) -> None:
    w.source.create_items(1)
    w.sqlite.create_items(1)
    w.sqlite.create_items(1, table="other")
    tables = ";".join([w.cdc(items().replace("note STRING", "note STRING, t AS PROCTIME()")), w.sqlite.declare(),
                       w.sqlite.declare(table="other", name="dim"), w.sqlite.declare(items(key=None), name="log"),
                       f"CREATE TABLE made ({items(key=None)}) WITH ('connector' = 'datagen')",
                       f"CREATE TABLE shown ({items()}) WITH ('connector' = 'print')"])
    for insert, reason in {
        "dst SELECT grp, grp, SUM(qty), '' FROM src GROUP BY grp": "pass through GROUP BY",
        "dst SELECT id + 1, grp, qty, note FROM src": "does not hold, unchanged, a unique key",
        "dst SELECT grp, id, qty, note FROM src": "does not hold, unchanged, a unique key",
        "dst SELECT id, grp, qty, note FROM src WHERE RAND() < 0.5": "filter depends on when",
        "dst SELECT s.id, d.grp, s.qty, s.note FROM src s JOIN dim FOR SYSTEM_TIME AS OF s.t d ON d.id = s.grp": "lookup join",
        "dst SELECT * FROM made": "cannot be read by key",
        "log SELECT * FROM dim": "no primary key",
        "shown SELECT * FROM dim": "not a database's table",
    }.items():
        w.write("job.sql", f"{tables}; INSERT INTO {insert};")
        refusal = w.millrace("verify", "job.sql", "--repair", status=2).err
        assert reason in refusal, refusal
    assert w.sqlite.rows("SELECT * FROM items") == [(1, 1, 1, "note 1")]
