"""How results are printed."""
import json
import subprocess

from scenario_world import World

BATCH = "SET 'execution.runtime-mode' = 'batch';"
COUNTING = """CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '{}');"""


def table(w: World, script: str, *flags: str) -> list[str]:
    return w.sql(script, "--output", "table", *flags).out.splitlines()


def scenario_csv(w: World) -> None:
    done = w.sql("""SELECT '' AS e, CAST(NULL AS STRING) AS n, 'a,b' AS `x,y`, 'say "hi"' AS q, 'a' || CHR(10) AS l,
                    ARRAY[1, NULL] AS a, TRUE AS b, 1.50 AS d, x'6869' AS bytes""")
    assert done.out == 'op,e,n,"x,y",q,l,a,b,d,bytes\n+I,"",,"a,b","say ""hi""","a\n","[1, NULL]",TRUE,1.50,x\'6869\'\n'
    assert w.sql("SELECT * FROM (VALUES (1)) AS t(n) WHERE n > 1") == (0, "op,n\n", "")


def scenario_json(w: World) -> None:
    done = w.sql("""SELECT 1 AS i, 1.50 AS d, 1e10 AS f, CAST('NaN' AS DOUBLE) AS nan, 'a"é' || CHR(10) AS s, TRUE AS b,
                    CAST(NULL AS INT) AS n, DATE '2025-01-02' AS day1, x'6869' AS bytes, ARRAY[1, NULL] AS a,
                    MAP['k', 2] AS m, CAST(ROW(1, 'x') AS ROW<p INT, q STRING>) AS r""", "--output", "json")
    assert json.loads(done.out) == {
        "op": "+I", "i": 1, "d": 1.5, "f": 1e10, "nan": "NaN", "s": 'a"é\n', "b": True, "n": None,
        "day1": "2025-01-02", "bytes": "aGk=", "a": [1, None], "m": {"k": 2}, "r": {"p": 1, "q": "x"},
    }
    assert json.loads(w.sql("SELECT 7 AS op", "--output", "json").out) == {"_op": "+I", "op": 7}


def scenario_streaming_table_is_as_wide_as_its_types(w: World) -> None:
    done = w.sql("""SELECT * FROM (VALUES (1, 'abcdefghijklmnopqrstuvwxyz0123456789'), (2, CAST(NULL AS STRING)),
                    (3, '杭州')) AS t(id, s)""", "--output", "table")
    assert done.out.splitlines() == [
        "+----+-------------+--------------------------------+",
        "| op |          id |                              s |",
        "+----+-------------+--------------------------------+",
        "| +I |           1 | abcdefghijklmnopqrstuvwxyz0... |",
        "| +I |           2 |                         <NULL> |",
        "| +I |           3 |                           杭州 |",
        "+----+-------------+--------------------------------+",
    ]
    assert done.err == "Received a total of 3 rows\n"


def scenario_extreme_numbers_are_never_cut(w: World) -> None:
    row = table(w, "SELECT CAST(-0.25 AS DECIMAL(6, 6)), CAST('-9223372036854775808' AS BIGINT)",
                "-D", "table.display.max-column-width=4")[3]
    assert row == "| +I | -0.250000 | -9223372036854775808 |"


def scenario_batch_table_fits_its_rows(w: World) -> None:
    query = "SELECT * FROM (VALUES (1, '杭州西湖面馆'), (20, U&'e\\0301')) AS t(id, s)"
    assert table(w, BATCH + query, "-D", "table.display.max-column-width=8") == [
        "+----+---------+",
        "| id |       s |",
        "+----+---------+",
        "|  1 | 杭州... |",
        "| 20 |       e\u0301 |",
        "+----+---------+",
    ]
    assert w.sql(BATCH + query + " WHERE id > 20", "--output", "table") == (0, "", "Empty set\n")


def scenario_long_batch_table_is_not_held_back(w: World) -> None:
    lines = table(w, BATCH + COUNTING.format(200_000) + "SELECT * FROM numbers")
    assert len(lines) == 200_004 and {len(line) for line in lines} == {len("| -9223372036854775808 |")}


def scenario_control_characters_are_shown(w: World) -> None:
    query = "SELECT CHR(27) || '[2J' || CHR(10) || CHR(9) || CHR(155) || U&'\\202E' AS `a\x07`"
    assert table(w, BATCH + query)[1::2] == ["|                   a\\x07 |", "| \\x1b[2J\\n\\t\\u009b\\u202e |"]


def scenario_closed_stdout_ends_the_query_quietly(w: World) -> None:
    script = w.write("job.sql", COUNTING.format(10**15) + "SELECT * FROM numbers")
    command = [w.settings.engine, "run", "--output", "csv", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as engine:
        try:
            assert engine.stdout.readline() == b"op,n\n"
            engine.stdout.close()
            assert (engine.wait(w.settings.timeout_s), engine.stderr.read()) == (0, b"")
        finally:
            engine.kill()


def scenario_full_stdout_is_an_error(w: World) -> None:
    for script in ("SELECT 1", "SHOW CATALOGS"):
        with open("/dev/full", "w") as full:
            done = subprocess.run([w.settings.engine], input=script, stdout=full, stderr=subprocess.PIPE, text=True,
                                  timeout=w.settings.timeout_s, check=False)
        assert done.returncode == 1 and "No space left" in done.stderr, done
