"""A job file means the same however it was saved, or is refused with the cause."""
import sqlite3
from contextlib import closing

from scenario_world import World

JOB = """-- 订单; it's a comment
SET pipeline.name = orders;
CREATE VIEW v AS // another comment
SELECT 'é;' AS `金额`, CHAR_LENGTH('two
lines') AS n;
SELECT * FROM v WHERE n != 0;
"""


def run_saved(w: World, saved: bytes, status: int):
    (w.folder / "job.sql").write_bytes(saved)
    return w.millrace("run", "job.sql", "--output", "csv", status=status)


def scenario_line_ends_and_marks_make_no_difference(w: World) -> None:
    for text in (JOB, "\ufeff" + JOB, JOB.replace("\n", "\r\n"), JOB.replace("\n", "\r"), JOB.rstrip(";\n"),
                 "\n\n;" + JOB + ";\n-- the end", JOB.replace("SELECT ", "SELECT\u00a0")):
        assert run_saved(w, text.encode(), 0).out == "op,金额,n\n+I,é;,9\n", repr(text)


def scenario_other_encodings_are_named(w: World) -> None:
    for encoding in ("utf-16", "utf-16-le", "gbk"):
        assert "not UTF-8" in run_saved(w, JOB.encode(encoding), 2).err, encoding
    assert "Save the file as UTF-8" in run_saved(w, "SELECT 1;".encode("utf-16-le"), 2).err


def scenario_an_old_table_runs_with_notices(w: World) -> None:
    w.write("in.csv", "1|2024-01-01 00:00:00\n")
    job = """CREATE TABLE t (id INT PRIMARY KEY, ts TIMESTAMP, WATERMARK FOR ts AS ts)
             WITH ('connector.type' = 'filesystem', 'connector.path' = '${input}', 'format.type' = 'csv',
                   'format.field-delimiter' = '|', 'update-mode' = 'append');
             SELECT id FROM t"""
    outcome = w.sql(job, "--output", "csv", "--var", "input=in.csv")
    assert outcome.out == "op,id\n+I,1\n"
    for notice in ("NOT ENFORCED", "WATERMARK", "update-mode"):
        assert notice in outcome.err


def scenario_an_old_jdbc_table_is_read_looked_up_and_upserted(w: World) -> None:
    with closing(sqlite3.connect(w.folder / "shop.db")) as database:
        database.executescript("""
            CREATE TABLE sales (id INT PRIMARY KEY, shop INT);
            CREATE TABLE shops (id INT PRIMARY KEY, town TEXT);
            CREATE TABLE totals (town TEXT PRIMARY KEY, sales INT);
            INSERT INTO sales VALUES (1, 1), (2, 2), (3, 1);
            INSERT INTO shops VALUES (1, 'Ely'), (2, 'Rye');
            INSERT INTO totals VALUES ('Ely', 99);""")
        jdbc = "'connector.type' = 'jdbc', 'connector.url' = 'jdbc:sqlite:shop.db', 'connector.driver' = 'org.sqlite.JDBC'"
        w.sql(f"""
            CREATE TABLE sales (id INT, shop INT, pt AS PROCTIME()) WITH ({jdbc}, 'connector.table' = 'sales',
              'connector.read.fetch-size' = '2');
            CREATE TABLE shops (id INT, town STRING) WITH ({jdbc}, 'connector.table' = 'shops',
              'connector.lookup.cache.max-rows' = '10', 'connector.lookup.cache.ttl' = '10s',
              'connector.lookup.max-retries' = '1');
            CREATE TABLE totals (town STRING, sales BIGINT) WITH ({jdbc}, 'connector.table' = 'totals',
              'connector.write.flush.max-rows' = '1', 'connector.write.flush.interval' = '1s',
              'connector.write.max-retries' = '1', 'update-mode' = 'upsert');
            INSERT INTO totals SELECT town, COUNT(*)
            FROM sales JOIN shops FOR SYSTEM_TIME AS OF sales.pt ON shops.id = sales.shop GROUP BY town""")
        assert database.execute("SELECT * FROM totals ORDER BY town").fetchall() == [("Ely", 2), ("Rye", 1)]
