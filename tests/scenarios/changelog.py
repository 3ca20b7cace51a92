"""Whatever changelog the planner picks, the result equals SQLite's on the final input, across crashes and rescaling."""
import random

from change_feed import ChangeFeed
from scenario_world import World, keyed

FACTS = keyed("id INT, grp INT, qty BIGINT, note STRING, pt AS PROCTIME()")
AS_OF = " FOR SYSTEM_TIME AS OF pt"

# The sink's columns, with its key first, and a query that SQLite can also run once it has lost AS_OF.
QUERIES = [
    ("k INT, a BIGINT", "SELECT id, 100 / qty FROM src WHERE qty <> 0 AND grp < 6"),
    ("k BIGINT, a STRING", "SELECT id, note FROM src"),
    ("k INT, a BIGINT", "SELECT id + 1, qty FROM src WHERE note IS NOT NULL"),
    ("k INT, a INT", "SELECT id * 2, grp FROM src UNION ALL SELECT id * 2 + 1, grp FROM src WHERE qty > 0"),
    ("k INT, a BIGINT, b BIGINT, c BIGINT, d STRING, e BIGINT",
     "SELECT grp, COUNT(*), SUM(qty), MIN(qty), MAX(note), COUNT(DISTINCT note) FROM src GROUP BY grp"),
    ("k BIGINT, a BIGINT, b BIGINT",
     "SELECT qty, COUNT(*), SUM(DISTINCT grp) FROM src WHERE qty IS NOT NULL GROUP BY qty HAVING COUNT(*) > 1"),
    ("k BIGINT, a BIGINT, b BIGINT",
     "SELECT n, COUNT(*), MAX(top) FROM (SELECT COUNT(*) AS n, MAX(id) AS top FROM src GROUP BY qty) GROUP BY n"),
    ("k INT, a BIGINT, b BIGINT", "SELECT 1, COUNT(qty) FILTER (WHERE grp = 1), MIN(id) FROM src"),
    ("k INT, a STRING", f"SELECT s.id, label FROM src AS s LEFT JOIN teams{AS_OF} AS t ON s.grp = t.id"),
    ("k INT, a STRING",
     f"SELECT s.id, label FROM src AS s JOIN teams{AS_OF} AS t ON s.grp = t.id AND qty > t.id WHERE note <> 'a'"),
    ("k INT, a STRING",
     f"SELECT s.id * 10 + COALESCE(t.id, 9), label FROM src AS s LEFT JOIN teams{AS_OF} AS t ON s.grp = t.league"),
    ("k STRING, a BIGINT", f"SELECT label, SUM(qty) FROM src AS s JOIN teams{AS_OF} AS t ON t.id = s.qty GROUP BY label"),
]


def script(w: World, feed: ChangeFeed, parallelism: int) -> str:
    statements = [f"SET 'parallelism.default' = '{parallelism}'", "SET 'execution.checkpointing.interval' = '30ms'",
                  feed.declare(FACTS),
                  w.sqlite.declare(keyed("id INT, label STRING, league INT"), table="teams", name="teams")]
    statements += [w.sqlite.declare(keyed(columns, "k"), table=f"out{n}", name=f"out{n}")
                   for n, (columns, _) in enumerate(QUERIES)]
    inserts = "".join(f"INSERT INTO out{n} {query};\n" for n, (_, query) in enumerate(QUERIES))
    return "".join(f"{sql};\n" for sql in (*statements, f"EXECUTE STATEMENT SET BEGIN {inserts} END"))


def create_tables(w: World) -> ChangeFeed:
    feed = ChangeFeed(w.folder, w.sqlite)
    w.sqlite.run("CREATE VIEW src AS SELECT * FROM items; CREATE TABLE teams (id INT PRIMARY KEY, label TEXT, league INT)")
    w.sqlite.insert("teams", [(n, f"team {n}", n // 2) for n in range(6)])
    return feed


def scenario_keyed_sinks_end_right(w: World) -> None:
    feed, dice = create_tables(w), random.Random(1)
    for n, (columns, _) in enumerate(QUERIES):
        w.sqlite.run(f"CREATE TABLE out{n} ({columns.replace('STRING', 'TEXT')}, PRIMARY KEY (k))")
    job = w.launch("sql", script(w, feed, 1), [])
    for parallelism in (3, 2, 1, 4):
        for size in (5, 3000, 40):
            feed.churn(dice, size, keys=300)
        for n, (_, query) in enumerate(QUERIES):
            w.expect(w.sqlite.query(f"SELECT * FROM out{n}"), w.sqlite.rows(query.replace(AS_OF, "")))
        feed.churn(dice, 500, keys=300)
        w.sleep(dice.random() / 10)
        job.kill().script.write_text(script(w, feed, parallelism))
        job.restart()
    for n, (_, query) in enumerate(QUERIES):
        w.expect(w.sqlite.query(f"SELECT * FROM out{n}"), w.sqlite.rows(query.replace(AS_OF, "")))
    job.kill()


def scenario_select_retracts_only_what_it_printed(w: World) -> None:
    """Also where the lookup table has changed in between; each update's halves come together."""
    feed, dice = create_tables(w), random.Random(2)
    teams = w.sqlite.declare(keyed("id INT, label STRING, league INT"), table="teams", name="teams")
    query = f"""SELECT label, n FROM (SELECT label, COUNT(*) AS n FROM src AS s
                LEFT JOIN teams{AS_OF} AS t ON s.grp = t.league WHERE qty > -20 GROUP BY label) WHERE n > 3"""
    job = w.start("SET 'parallelism.default' = '3'", feed.declare(FACTS), teams, query)
    for round_ in range(4):
        feed.churn(dice, 2500, keys=200)
        w.expect(job, w.sqlite.rows(query.replace(AS_OF, "")))
        job.stop()
        w.sqlite.run(f"UPDATE teams SET label = label || '{round_}'")
        feed.delete(*feed.rows)
        w.expect(job.restart(), [])
    job.stop()
    kinds = "".join(str(change[0]) for change in job.changes())
    assert "-U+U" in kinds
    assert "U" not in kinds.replace("-U+U", "")


def scenario_duplicate_events_are_normalized(w: World) -> None:
    event = '{{"op":"{}","before":{},"after":{}}}\n'.format
    old, new = '{"id":1,"qty":1}', '{"id":1,"qty":2}'
    events = [event("c", "null", old), event("u", old, new), event("d", new, "null")]
    w.write("in.json", "".join(line * 2 for line in events))
    outcome = w.sql(f"""SET 'table.exec.source.cdc-events-duplicate' = 'true';
        CREATE TABLE t ({keyed("id INT, qty INT")})
        WITH ('connector' = 'filesystem', 'path' = 'in.json', 'format' = 'debezium-json');
        SELECT qty FROM t""")
    assert outcome.out == "op,qty\n+I,1\n-U,1\n+U,2\n-D,2\n"


def scenario_shared_sink_key_falls_back_to_the_row_before(w: World) -> None:
    feed = ChangeFeed(w.folder, w.sqlite)
    w.sqlite.run("CREATE TABLE latest (grp INT PRIMARY KEY, id INT)")
    sink = w.sqlite.declare(keyed("grp INT, id INT", "grp"), table="latest")
    job = w.start(feed.declare(), sink, "INSERT INTO dst SELECT grp, id FROM src")
    latest = w.sqlite.query("SELECT * FROM latest")
    feed.put((1, 7, 0, ""), (2, 7, 0, ""), (3, 7, 0, ""))
    w.expect(latest, [(7, 3)])
    feed.delete(1, 3)
    w.expect(latest, [(7, 2)])
    feed.delete(2)
    w.expect(latest, [])
    job.stop()


def scenario_a_row_is_retracted_from_its_own_match(w: World) -> None:
    """The query does not select the key that tells the two rows apart."""
    feed = create_tables(w)
    teams = w.sqlite.declare(keyed("id INT, label STRING"), table="teams", name="teams")
    job = w.start(feed.declare(FACTS), teams, f"SELECT label FROM src AS s JOIN teams{AS_OF} AS t ON s.grp = t.id")
    feed.put((1, 1, 0, ""))
    w.expect(job, [("team 1",)])
    w.sqlite.run("UPDATE teams SET label = 'renamed'")
    feed.put((2, 1, 0, ""))
    feed.delete(1)
    w.expect(job, [("renamed",)])
    job.stop()


def scenario_a_clock_column_does_not_hide_a_delete(w: World) -> None:
    feed = ChangeFeed(w.folder, w.sqlite)
    w.sqlite.run("CREATE TABLE t (k INT PRIMARY KEY, seen TEXT)")
    job = w.start(feed.declare(), w.sqlite.declare(keyed("k INT, seen STRING", "k"), table="t"),
                  "INSERT INTO dst SELECT id + 100, CAST(NOW() AS STRING) FROM src")
    feed.put((1, 1, 0, ""), (2, 1, 0, ""))
    w.expect(w.sqlite.query("SELECT k FROM t"), [(101,), (102,)])
    feed.delete(1)
    w.expect(w.sqlite.query("SELECT k FROM t"), [(102,)])
    job.stop()


SIX_THOUSAND_ROWS = """CREATE TABLE src (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000',
                       'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '6000')"""


def scenario_a_filtered_null_key_is_no_error(w: World) -> None:
    w.sqlite.run("CREATE TABLE t (k INT PRIMARY KEY, n INT)")
    w.sql(f"""{SIX_THOUSAND_ROWS}; {w.sqlite.declare(keyed("k INT, n BIGINT", "k"), table="t")};
        INSERT INTO dst SELECT NULLIF(n % 2, 0), COUNT(*) FROM src GROUP BY NULLIF(n % 2, 0)
        HAVING NULLIF(n % 2, 0) IS NOT NULL""")
    assert w.sqlite.rows("SELECT * FROM t") == [(1, 3000)]
