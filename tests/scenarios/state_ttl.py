"""table.exec.state.ttl and the STATE_TTL hint drop state, and EXPLAIN marks what nothing bounds."""
import itertools
import json
from collections.abc import Callable

from scenario_world import Job, World

SHORT = "SET 'table.exec.state.ttl' = '200ms'"


def watched_records(w: World, name: str, columns: str, record_format: str) -> tuple[str, Callable[[dict], None]]:
    """A table, and a function that adds a record to it."""
    folder, numbers = w.folder / name, itertools.count()
    folder.mkdir()

    def add(record: dict) -> None:
        w.write(f"{name}/.next", json.dumps(record)).rename(folder / f"{next(numbers):06}.json")

    return f"""CREATE TABLE {name} ({columns}) WITH ('connector' = 'filesystem',
               'path' = '{folder}', 'format' = '{record_format}', 'source.monitor-interval' = '10ms')""", add


def watched(w: World, name: str) -> tuple[str, Callable[[int, int], None]]:
    table, add = watched_records(w, name, "k INT, v INT, pt AS PROCTIME()", "json")
    return table, lambda key, value: add({"k": key, "v": value})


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


def scenario_an_update_brings_back_a_row_though_the_join_uses_nothing_that_changed(w: World) -> None:
    facts, add_fact = watched(w, "facts")
    names, add_name = watched_records(w, "names", "k INT, name STRING, visits INT", "debezium-json")
    query = "SELECT /*+ STATE_TTL('f' = '0s') */ f.v, n.name FROM facts AS f LEFT JOIN names AS n ON f.k = n.k"
    job = w.spawn("run", "--output", "csv", w.write("job.sql", f"{SHORT};{facts};{names};{query}"))

    def lines() -> list[str]:
        return job.stdout().splitlines()

    ann = {"k": 1, "name": "Ann", "visits": 0}
    add_fact(1, 0)
    w.wait("the first fact gave no row", lambda: "+I,0," in lines())
    add_name({"op": "c", "after": ann})
    w.wait("the name was not joined", lambda: "+I,0,Ann" in lines())
    for number in itertools.count(1):
        w.sleep(0.4)
        add_fact(1, number)
        w.wait("a fact gave no row", lambda number=number: any(line.startswith(f"+I,{number},") for line in lines()))
        if f"+I,{number}," in lines():
            break
    add_name({"op": "u", "before": ann, "after": ann | {"visits": 1}})
    w.wait("the name did not return", lambda: {f"-D,{number},", f"+I,{number},Ann"} <= set(lines()))
    job.terminate()


def expect_value_that_keeps_coming_to_match(w: World, query: str) -> None:
    (rows, add_row), (wanted, add_wanted) = watched(w, "t"), watched(w, "wanted")
    job = w.start("SET 'table.exec.state.ttl' = '500ms'", rows, wanted, query)
    add_wanted(1, 0)
    add_row(1, 0)
    for number in range(1, 400):
        add_wanted(1, 0)
        if number > 25:
            add_row(1, number)
        w.sleep(0.05)
        if any(int(change[1]) > 0 for change in job.changes()):
            break
    assert number < 399
    job.stop()


def scenario_a_subquery_keeps_a_value_that_keeps_coming(w: World) -> None:
    expect_value_that_keeps_coming_to_match(w, "SELECT v FROM t WHERE k IN (SELECT k FROM wanted)")


def scenario_a_subquery_with_no_key_keeps_a_value_that_keeps_coming(w: World) -> None:
    expect_value_that_keeps_coming_to_match(w, "SELECT v FROM t WHERE EXISTS (SELECT 1 FROM wanted)")


def scenario_distinct_passes_on_a_duplicate_to_renew_what_follows(w: World) -> None:
    expect_duplicate_to_be_passed_on(w, "SELECT DISTINCT k, v FROM t")


def scenario_deduplication_passes_on_a_duplicate_to_renew_what_follows(w: World) -> None:
    expect_duplicate_to_be_passed_on(
        w, "SELECT k, v FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY pt DESC) = 1")


def expect_duplicate_to_be_passed_on(w: World, query: str) -> None:
    table, add = watched(w, "t")
    job = w.start("SET 'table.exec.state.ttl' = '1d'", table, query)
    add(1, 5)
    w.expect_changes(job, [("+I", 1, 5)])
    add(1, 5)
    w.expect_changes(job, [("+I", 1, 5), ("-U", 1, 5), ("+U", 1, 5)])
    job.stop()


def scenario_a_repeated_upsert_is_passed_on_to_renew_what_follows(w: World) -> None:
    table, add = watched_records(w, "t", "k INT PRIMARY KEY NOT ENFORCED, v INT", "debezium-json")
    job = w.start("SET 'table.exec.state.ttl' = '1d'", "SET 'table.exec.source.cdc-events-duplicate' = 'true'",
                  table, "SELECT k, v FROM t")
    add({"op": "c", "after": {"k": 1, "v": 5}})
    add({"op": "c", "after": {"k": 1, "v": 5}})
    w.expect_changes(job, [("+I", 1, 5), ("-U", 1, 5), ("+U", 1, 5)])
    job.stop()


def version_outlives_its_time_to_live(w: World, ttl_s: int) -> bool:
    timed = "k INT, v INT, ts AS TO_TIMESTAMP_LTZ(v, 0), WATERMARK FOR ts AS ts"
    orders, add_order = watched_records(w, f"orders{ttl_s}", timed, "json")
    rates, add_rate = watched_records(w, f"rates{ttl_s}", f"{timed}, PRIMARY KEY (k) NOT ENFORCED", "json")
    job = w.start(f"SET 'table.exec.state.ttl' = '{ttl_s}s'", orders, rates,
                  f"""SELECT o.v, r.v FROM orders{ttl_s} AS o
                      LEFT JOIN rates{ttl_s} FOR SYSTEM_TIME AS OF o.ts AS r ON o.k = r.k""")
    add_rate({"k": 1, "v": 1})
    add_rate({"k": 2, "v": 1000})
    for second in range(1, 10):
        add_order({"k": 1, "v": second})
        w.wait("an order gave no row", lambda second=second: insertions(job) == second)
        w.sleep(ttl_s / 5)
    job.stop()
    return all(row[1] is not None for row in job.table())


def scenario_a_temporal_join_keeps_a_version_that_is_in_use(w: World) -> None:
    """A busy machine may leave a longer gap than the time to live, so longer ones are tried too."""
    assert any(version_outlives_its_time_to_live(w, ttl_s) for ttl_s in (1, 4, 12))
