"""Values reach a database and come back unchanged, by every path, and keys match as the database compares them."""
from database_jobs import every_database, lookup, numbers, printed, run
from scenario_world import World, also_on_mysql, keyed

VALUES = {
    "BOOLEAN": ["TRUE", "FALSE"],
    "TINYINT": ["-128", "127"],
    "SMALLINT": ["-32768", "32767"],
    "INT": ["-2147483648", "2147483647"],
    "BIGINT": ["-9223372036854775808", "9223372036854775807"],
    "DECIMAL(38, 10)": ["-9999999999999999999999999999.9999999999", "0.0000000001"],
    "DECIMAL(9, 3)": ["0", "10000.05"],
    "DECIMAL(5, 0)": ["-10000", "7"],
    "FLOAT": ["1.2345678", "-0.1"],
    "DOUBLE": ["0.30000000000000004", "-1.5E-300"],
    "STRING": ["", "it''s \\ \"杭州\" 😀"],
    "BYTES": ["", "\\x00''é"],
    "DATE": ["1000-01-01", "9999-12-31"],
    "TIME(0)": ["00:00:00", "23:59:59"],
    "TIMESTAMP(6)": ["1969-12-31 23:59:59.999999", "2021-03-14 02:30:00.000100"],
    "TIMESTAMP_LTZ(3)": ["2021-11-07 00:30:00.001", "2021-07-01 12:00:00"],
}
COLUMNS = keyed("id INT, " + ", ".join(f"c{n} {kind}" for n, kind in enumerate(VALUES)))
NEW_YORK = "SET 'table.local-time-zone' = 'America/New_York'"


@also_on_mysql
def scenario_every_type_comes_back(w: World) -> None:
    """300 new rows go to PostgreSQL by COPY, and the same rows again by an upsert."""
    cells = ", ".join(f"CAST(CASE MOD(n, 3) WHEN 1 THEN '{one}' WHEN 2 THEN '{two}' END AS {kind})"
                      for kind, (one, two) in VALUES.items())
    rows = f"SELECT n, {cells} FROM numbers"
    wanted = printed(run(w, NEW_YORK, numbers(300), rows))
    for database in every_database(w):
        table = database.declare(COLUMNS, {"sink.create-table": "true", "sink.buffer-flush.max-rows": 0}, "t")
        for _ in range(2):
            got = run(w, NEW_YORK, numbers(300), table, f"INSERT INTO dst {rows}", "SELECT * FROM dst")
            assert sorted(printed(got)) == sorted(wanted)


@also_on_mysql
def scenario_every_type_is_a_lookup_key(w: World) -> None:
    cells = [f"CAST('{values[1]}' AS {kind})" for kind, values in VALUES.items()]
    names = ", ".join(f"c{n}" for n in range(len(cells)))
    view = f"CREATE VIEW p AS SELECT *, PROCTIME() AS pt FROM (VALUES ({', '.join(cells)})) AS t ({names})"
    on = " AND ".join(f"p.c{n} = d.c{n}" for n in range(len(cells)))
    for database in every_database(w):
        table = database.declare(COLUMNS, {"sink.create-table": "true"}, "t", "dim")
        got = run(w, NEW_YORK, table, f"INSERT INTO dim VALUES (7, {', '.join(cells)})", view,
                  f"SELECT d.id FROM p JOIN dim FOR SYSTEM_TIME AS OF p.pt AS d ON {on}")
        assert printed(got) == ["7"]


def scenario_postgres_converts_to_its_own_types(w: World) -> None:
    w.postgres.run("""
        CREATE SCHEMA "Shop"; CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE DOMAIN short AS VARCHAR(3);
        CREATE TABLE "Shop".t (id UUID PRIMARY KEY, m mood, j JSONB, small SMALLINT, s short, at TIMESTAMPTZ,
                               words TEXT[], userid NUMERIC)""")
    columns = "id STRING, m STRING, j STRING, small BIGINT, s STRING, `at` TIMESTAMP(3), words ARRAY<STRING>, userId INT"
    table = w.postgres.declare(keyed(columns), table='"Shop".t', name="dim")
    uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    insert = (f"INSERT INTO dim VALUES ('{uuid}', 'ok', '[1,2]', {{}}, '{{}}', TIMESTAMP '2021-07-01 12:00:00', "
              "ARRAY['a\"b', 'NULL', CAST(NULL AS STRING), 'c\\,}}'], 5)")
    got = run(w, NEW_YORK, table, insert.format(7, "abc"),
              lookup(f"('{uuid.upper()}'), ('no uuid')", "p.k = d.id", "d.m, d.j, d.`at`, d.words, d.userId"))
    assert printed(got) == ['ok,"[1, 2]",2021-07-01 12:00:00.000,"[a""b, NULL, NULL, c\\,}]",5']
    w.expect(w.postgres.query('SELECT at, words[1], words[2], words[3], words[4] FROM "Shop".t'),
             [("2021-07-01 16:00:00", 'a"b', "NULL", None, "c\\,}")])
    assert "out of range" in run(w, table, insert.format(70000, "abc"), status=1).err
    assert "too long" in run(w, table, insert.format(7, "abcd"), status=1).err


@also_on_mysql
def scenario_mysql_timestamps_and_zones(w: World) -> None:
    """As in Flink, a TIMESTAMP is the server's wall clock, unless the job names a zone."""
    w.mysql.run("CREATE TABLE t (id INT PRIMARY KEY, ts TIMESTAMP NULL)")
    w.server.set_global("time_zone", "+08:00")
    for key, (kind, zone) in enumerate([("TIMESTAMP", None), ("TIMESTAMP", "-03:00"), ("TIMESTAMP_LTZ", None)]):
        table = w.mysql.declare(keyed(f"id INT, ts {kind}(0)"), {"server-time-zone": zone}, "t", "dim", "mysql")
        insert = f"INSERT INTO dim VALUES ({key}, CAST('2021-07-01 12:00:00' AS {kind}(0)))"
        got = run(w, NEW_YORK, table, insert, lookup(f"({key})", "p.k = d.id", "d.ts"))
        assert printed(got) == ["2021-07-01 12:00:00"]
    w.expect(w.mysql.query("SELECT id, HOUR(ts) FROM t"), [(0, 4), (1, 15), (2, 16)])


@also_on_mysql
def scenario_mysql_matches_by_collation_and_no_further(w: World) -> None:
    """Not a character that the column cannot hold with '?', nor a number with text that is none."""
    w.mysql.run("""CREATE TABLE t (k VARCHAR(3) CHARACTER SET latin1 COLLATE latin1_general_ci PRIMARY KEY, v INT);
                   INSERT INTO t VALUES ('abc', 0), ('?', 2), ('é', 3)""")
    table = w.mysql.declare("k STRING, v INT", table="t", name="dim")
    probes = ", ".join(f"(CAST('{text}' AS STRING))" for text in ["ABC", "abc", "abcd", "杭", "É"])
    assert printed(run(w, table, lookup(probes, "p.k = d.k"))) == ["ABC,0", "abc,0", "É,3"]
    table = w.mysql.declare("k STRING, v STRING", table="t", name="dim")
    assert printed(run(w, table, lookup("('x'), ('2')", "p.k = d.v"))) == ["2,2"]
    table = w.mysql.declare("k STRING, v INT", {"lookup.cache.strategy": "ALL"}, "t", "dim", "mysql")
    outcome = run(w, table, lookup(probes + ", (CAST('aBc  ' AS STRING))", "p.k = d.k"))
    assert printed(outcome) == ["ABC,0", "abc,0", "aBc  ,0"] and "byte for byte" in outcome.err
    w.mysql.run("ALTER TABLE t MODIFY k VARCHAR(3) COLLATE utf8mb4_bin")
    outcome = run(w, table, lookup(probes, "p.k = d.k"))
    assert printed(outcome) == ["abc,0"] and "byte for byte" not in outcome.err


def scenario_postgres_and_sqlite_match_by_collation(w: World) -> None:
    w.postgres.run("CREATE EXTENSION citext; CREATE TABLE t (k CITEXT PRIMARY KEY, v INT)")
    w.sqlite.run("CREATE TABLE t (k TEXT COLLATE NOCASE PRIMARY KEY, v INT)")
    for database in (w.postgres, w.sqlite):
        table = database.declare(keyed("k STRING, v INT", "k"), table="t", name="dim")
        insert = "INSERT INTO dim VALUES ('ab', 1), ('AB', 2), ('ab', 3), ('cd', 4)"
        assert printed(run(w, table, insert, lookup("('Ab'), ('xy')", "p.k = d.k"))) == ["Ab,3"]
    table = w.postgres.declare("k STRING, v INT", table="t", name="dim")
    assert printed(run(w, table, lookup("('cd'), ('xy')", "CONCAT(p.k, CHR(0)) = d.k"))) == []


def scenario_a_value_that_is_not_of_its_declared_type(w: World) -> None:
    w.sqlite.run("CREATE TABLE t (n INT); INSERT INTO t VALUES ('12x')")
    error = run(w, w.sqlite.declare("n INT", table="t"), "SELECT * FROM dst", status=1).err
    assert "column \"n\": cannot read '12x' as INT" in error
