"""table.exec.state.ttl and the STATE_TTL hint drop state, and EXPLAIN marks what nothing bounds."""
import itertools
import json
from collections.abc import Callable

from scenario_world import Job, World

SHORT = "SET 'table.exec.state.ttl' = '200ms'"


def watched(w: World, name: str) -> tuple[str, Callable[[int, int], None]]:
    """A table of inserts, and a function that adds a row to it."""
    folder, numbers = w.folder / name, itertools.count()
    folder.mkdir()

    def add(key: int, value: int) -> None:
        w.write(f"{name}/.next", json.dumps({"k": key, "v": value})).rename(folder / f"{next(numbers):06}.json")

    return f"""CREATE TABLE {name} (k INT, v INT, pt AS PROCTIME()) WITH ('connector' = 'filesystem',
               'path' = '{folder}', 'format' = 'json', 'source.monitor-interval' = '10ms')""", add


def insertions(job: Job) -> int:
    return sum(change[0] == "+I" for change in job.changes())


def expect_key_to_be_forgotten(w: World, setting: str, query: str) -> None:
    """Only a key that is new to the query gives an insertion. Each try waits longer, since it may renew the state."""
    table, add = watched(w, "t")
    job = w.start(setting, table, query)
    add(1, 0)
    w.wait("the first row gave nothing", lambda: insertions(job) == 1)
    for attempt in range(1, 6):
        w.sleep(0.25 * 2 ** attempt)
        add(1, attempt)
        w.sleep(0.2)
        if insertions(job) > 1:
            break
    assert insertions(job) > 1
    job.stop()


def scenario_a_group_starts_again(w: World) -> None:
    expect_key_to_be_forgotten(w, SHORT, "SELECT k, COUNT(DISTINCT v), LISTAGG(CAST(v AS STRING)) FROM t GROUP BY k")


def scenario_the_hint_overrides_the_setting_for_a_group(w: World) -> None:
    expect_key_to_be_forgotten(w, "SET 'table.exec.state.ttl' = '1d'",
                               "SELECT /*+ STATE_TTL('t' = '200ms') */ k, COUNT(*) FROM t GROUP BY k")


def scenario_a_duplicate_passes_as_new(w: World) -> None:
    expect_key_to_be_forgotten(w, SHORT, "SELECT k, v FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY pt) = 1")


def scenario_a_leader_is_forgotten(w: World) -> None:
    expect_key_to_be_forgotten(w, SHORT, "SELECT k, v FROM t QUALIFY RANK() OVER (PARTITION BY k ORDER BY v) = 1")


def scenario_each_side_of_a_join_has_its_own(w: World) -> None:
    (brief, add_brief), (lasting, add_lasting) = watched(w, "brief"), watched(w, "lasting")
    job = w.start(SHORT, brief, lasting,
                  "SELECT /*+ STATE_TTL('l' = '0s') */ b.v, l.v FROM brief AS b JOIN lasting AS l ON b.k = l.k")
    add_lasting(1, 10)
    add_lasting(2, 20)
    add_brief(1, 1)
    add_brief(2, 2)
    w.wait("no row was joined", lambda: insertions(job) == 2)
    w.sleep(0.3)  # The time to live itself: a join passes over older rows even before they are dropped.
    add_lasting(1, 11)
    add_brief(2, 3)
    add_lasting(3, 30)
    add_brief(3, 4)
    w.expect(job, [(1, 10), (2, 20), (3, 20), (4, 30)])
    job.stop()


def scenario_explain_marks_state_that_nothing_bounds(w: World) -> None:
    tables = """CREATE TABLE endless (k INT, v INT) WITH ('connector' = 'datagen');
                CREATE TABLE finite WITH ('number-of-rows' = '9') LIKE endless;"""
    join = "* FROM endless AS a JOIN endless AS b ON a.k = b.k"
    cases = {
        "EXPLAIN SELECT k, SUM(v) FROM endless GROUP BY k": True,
        "EXPLAIN SELECT k, SUM(v) FROM finite GROUP BY k": False,
        "EXPLAIN SELECT SUM(v) FROM endless": False,
        "EXPLAIN SELECT COUNT(DISTINCT v) FROM endless": True,
        "EXPLAIN SELECT k FROM endless ORDER BY v LIMIT 3": False,
        "EXPLAIN SELECT k FROM endless QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY v) = 1": True,
        f"EXPLAIN SELECT {join}": True,
        f"EXPLAIN SELECT /*+ STATE_TTL('a' = '1h') */ {join}": True,
        f"EXPLAIN SELECT /*+ STATE_TTL('a' = '1h', 'b' = '1d') */ {join}": False,
        f"{SHORT}; EXPLAIN SELECT {join}": False,
    }
    assert {sql: "UNBOUNDED STATE" in w.sql(tables + sql).out for sql in cases} == cases
