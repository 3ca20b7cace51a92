"""execution.dead-letter.path: a row that fails is set aside with its reason, and the job goes on."""
import json
import stat

from scenario_world import World

KEEP = ("-D", "execution.dead-letter.path=bad.jsonl")
CHANGES = """CREATE TABLE t (id INT, n STRING, PRIMARY KEY (id) NOT ENFORCED)
             WITH ('connector' = 'filesystem', 'path' = 'in.json', 'format' = 'debezium-json');"""
TARGET = """CREATE TABLE dst (id INT, n INT NOT NULL, PRIMARY KEY (id) NOT ENFORCED)
            WITH ('connector' = 'jdbc', 'url' = 'jdbc:sqlite:mart.db', 'table-name' = 'dst');"""


def letters(w: World) -> list[dict]:
    return [json.loads(line) for line in (w.folder / "bad.jsonl").read_text().splitlines()]


def write_changes(w: World, *changes: tuple[int, str | None, str | None]) -> None:
    """Each is a key, and its value before and after; '-' is no row."""
    w.write("in.json", "".join(json.dumps({
        "op": "c" if old == "-" else "d" if new == "-" else "u",
        "before": None if old == "-" else {"id": key, "n": old},
        "after": None if new == "-" else {"id": key, "n": new}}) + "\n" for key, old, new in changes))


def scenario_rows_that_cannot_be_computed_are_set_aside(w: World) -> None:
    w.write("in.csv", "".join(f"{n}\n" for n in range(5000)))
    script = """CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = 'in.csv', 'format' = 'csv');
                SELECT n, 1 / MOD(n, 700) FROM t;"""
    assert "zero" in w.sql(script, status=1).err
    done = w.sql(script, *KEEP)
    assert [int(line.split(",")[1]) for line in done.out.splitlines()[1:]] == [n for n in range(5000) if n % 700]
    assert [letter["row"] for letter in letters(w)] == [{"n": str(n)} for n in range(0, 5000, 700)]
    assert "zero" in letters(w)[0]["error"] and done.err.count("warning:") == 1 and "8 set aside" in done.err, done.err
    assert stat.S_IMODE((w.folder / "bad.jsonl").stat().st_mode) == 0o600


def scenario_the_changelog_stays_exact_around_a_bad_row(w: World) -> None:
    write_changes(w, (1, "-", "1"), (1, "1", "x"), (2, "-", "y"), (2, "y", "2"), (3, "-", "z"), (3, "z", "-"), (4, "-", "4"))
    assert w.sql(CHANGES + "SELECT id, CAST(n AS INT) AS n FROM t;", *KEEP).out == "op,id,n\n+I,1,1\n-D,1,1\n+I,2,2\n+I,4,4\n"
    assert [letter["row"]["n"] for letter in letters(w)] == ["x", "y", "z"]


def scenario_an_update_to_a_bad_row_removes_the_old_one_from_a_keyed_target(w: World) -> None:
    write_changes(w, (1, "-", "1"), (1, "1", "x"), (2, "-", "2"), (2, "2", None), (3, "-", "3"))
    w.sql(CHANGES + TARGET + "INSERT INTO dst SELECT id, CAST(n AS INT) FROM t;", *KEEP)
    assert w.sqlite.rows("SELECT * FROM dst") == [(3, 3)]
    assert [letter["row"] for letter in letters(w)] == [{"id": "1", "n": "x"}, {"id": "2", "n": None}]
    assert "NOT NULL" in letters(w)[1]["error"]


def scenario_a_file_that_cannot_be_written_fails_the_job(w: World) -> None:
    script = "SELECT 1 / n FROM (VALUES (1), (0)) AS t(n);"
    assert "cannot open the dead-letter file" in w.sql(script, "-D", "execution.dead-letter.path=no/bad.jsonl", status=1).err
    assert "No space left" in w.sql(script, "-D", "execution.dead-letter.path=/dev/full", status=1).err
    w.write("bad.jsonl", '{"cut sho')
    w.sql(script, *KEEP)
    assert json.loads((w.folder / "bad.jsonl").read_text().splitlines()[1])["row"].popitem()[1] == "0"
