"""Random changelogs through random queries end as SQLite's answer on the final input. SQL_SEEDS=1-500 runs more."""
import json
import os
import random
import shutil
import sqlite3
from contextlib import closing

import sql_cases
from random_queries import Query, RandomQueries
from scenario_world import World

FIRST, LAST = map(int, os.environ.get("SQL_SEEDS", "1-3").split("-"))
QUERIES_PER_SEED = 10
# Of each table, whether i is its key and whether it takes rows back.
TABLES = {"keyed": (True, True), "other": (True, True), "loose": (False, True), "facts": (False, False)}


def make_changes(dice, is_keyed, updates):
    """Returns Debezium's events, and the rows that are left after them."""
    rows, events = [], []
    for _ in range(dice.choice([3, 20, 45])):
        before = rows.pop(dice.randrange(len(rows))) if updates and rows and dice.random() < 0.5 else None
        free = [i for i in range(9) if all(row["i"] != i for row in rows)] if is_keyed else [None, *range(6)]
        after = None
        if free and not (before and dice.random() < 0.35):
            after = {"i": before["i"] if before and dice.random() < 0.7 else dice.choice(free),
                     "j": dice.choice([None, *range(5)]), "s": dice.choice([None, "a", "b", "c"])}
            rows.append(after)
        if before or after:
            events.append({"op": "c" if not before else "u" if after else "d", "before": before, "after": after})
    return events, rows


def make_tables(w, dice, oracle, batch_mode):
    """Returns the statements that declare them. Some are read as their final rows only."""
    script = "SET 'execution.runtime-mode' = 'batch';\n" if batch_mode else ""
    for name, (is_keyed, updates) in TABLES.items():
        events, rows = make_changes(dice, is_keyed, updates)
        oracle.execute(f"CREATE TABLE {name} (i INTEGER, j INTEGER, s TEXT)")
        oracle.executemany(f"INSERT INTO {name} VALUES (:i, :j, :s)", rows)
        as_events = updates and dice.random() < (0.3 if batch_mode else 0.9)
        path = w.write(f"{name}.json", "".join(json.dumps(line) + "\n" for line in (events if as_events else rows)))
        script += (f"CREATE TABLE {name} (i BIGINT{' PRIMARY KEY NOT ENFORCED' if is_keyed else ''}, j BIGINT, s STRING) "
                   f"WITH ('connector' = 'filesystem', 'path' = '{path}', "
                   f"'format' = '{'debezium-json' if as_events else 'json'}');\n")
    return script


def run(w, dice, text):
    script = w.write("job.sql", text)
    shutil.rmtree(w.folder / "checkpoints", ignore_errors=True)
    if dice.random() < 0.1:
        done = sql_cases.run_in_steps(w.settings.engine, script, dice.choice(["hashmap", "rocksdb"]), lines=12)
    else:
        done = sql_cases.run_job(w.settings.engine, script, {"parallelism.default": dice.randint(1, 3),
                                                             "debug.file-batch-lines": dice.choice([1, 4, 100])})
    assert done.returncode == 0, f"{text}\n{done.stderr.decode()}"
    return done.stdout.decode()


def as_lines(rows):
    return "".join(sorted(",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows))


def through_keyed_sink(w, dice, tables, query: Query):
    w.sqlite.run("DROP TABLE IF EXISTS target; CREATE TABLE target (i INTEGER PRIMARY KEY, j INTEGER, s TEXT)")
    sink = w.sqlite.declare("i BIGINT PRIMARY KEY NOT ENFORCED, j BIGINT, s STRING", table="target")
    run(w, dice, f"{tables}{sink};\nINSERT INTO dst SELECT * FROM ({query.ours}) WHERE i IS NOT NULL")
    return as_lines(w.sqlite.rows("SELECT * FROM target"))


def check_seed(w, seed):
    dice = random.Random(seed)
    queries = RandomQueries(dice, {name: is_keyed for name, (is_keyed, _) in TABLES.items()})
    with closing(sqlite3.connect(":memory:")) as oracle:
        tables = make_tables(w, dice, oracle, batch_mode=seed % 3 == 0)
        for _ in range(QUERIES_PER_SEED):
            query = queries.query(dice.randint(1, 3))
            rows = oracle.execute(query.sqlite).fetchall()
            if query.unique and dice.random() < 0.7:
                rows = [row for row in rows if row[0] is not None]
                got = through_keyed_sink(w, dice, tables, query)
            else:
                got = sql_cases.render("result", run(w, dice, tables + query.ours))
            assert got == as_lines(rows), f"seed {seed}: {query.ours}\nexpected:\n{as_lines(rows)}got:\n{got}"


def scenario_random_queries_agree_with_sqlite(w: World) -> None:
    for seed in range(FIRST, LAST + 1):
        check_seed(w, seed)
