"""Random rows, schema changes and kills over a whole database, after which each target must equal its source.

PIPELINE_SEEDS=1-50 runs those seeds, and PIPELINE_STEPS sets the length of each.
"""
import os
import random
import sqlite3
from contextlib import suppress

import psycopg
import pymysql

from pipeline_jobs import SINKS, TO_MART, Target, edit, start, target
from scenario_world import RATE_LIMIT, World, literal

FIRST, _, LAST = os.environ.get("PIPELINE_SEEDS", "1").partition("-")
STEPS = int(os.environ.get("PIPELINE_STEPS", "120"))
WIDER = {"SMALLINT": "INT", "INT": "BIGINT", "BIGINT": "VARCHAR(30)", "VARCHAR(30)": "VARCHAR(60)", "VARCHAR(60)": "TEXT"}
NAMES = "abcdefg"  # Few, so that a name often comes back as another column's.
KEYS = 60


class Writer:
    """Changes the source, and knows each table's columns. Hologres gets only the changes that it takes."""

    def __init__(self, w: World, dice: random.Random, is_hologres: bool) -> None:
        self._source, self._dice, self._is_hologres = w.source, dice, is_hologres
        self.tables: dict[str, dict[str, str]] = {}

    def _values(self, table: str) -> list[str]:
        number = self._dice.randrange
        return [literal(None if number(8) == 0 else number(999) if "INT" in kind else f"é'{number(999)}")
                for kind in self.tables[table].values()]

    def _insert(self, table: str) -> str:
        values = ", ".join([str(self._dice.randrange(KEYS)), *self._values(table)])
        return f"REPLACE INTO {table} ({', '.join(['id', *self.tables[table]])}) VALUES ({values})"

    def create(self, table: str) -> None:
        self.tables[table] = {name: self._dice.choice(list(WIDER)) for name in self._dice.sample(NAMES, 2)}
        columns = ", ".join(f"{name} {kind}" for name, kind in self.tables[table].items())
        self._source.run("; ".join([f"CREATE TABLE {table} (id INT PRIMARY KEY, {columns})",
                                    *(self._insert(table) for _ in range(KEYS // 2))]))

    def change_rows(self) -> None:
        def statement() -> str:
            table, key = self._dice.choice(list(self.tables)), self._dice.randrange(KEYS)
            name, value = self._dice.choice(list(zip(self.tables[table], self._values(table))))
            return self._dice.choice([
                self._insert(table), self._insert(table), f"DELETE FROM {table} WHERE id = {key}",
                f"UPDATE {table} SET {name} = {value} WHERE id BETWEEN {key} AND {key + 3}",
                f"UPDATE IGNORE {table} SET id = {self._dice.randrange(KEYS)} WHERE id = {key}"])

        body = "; ".join(statement() for _ in range(self._dice.randint(1, 5)))
        self._source.run(f"BEGIN; {body}; {'ROLLBACK' if self._dice.random() < 0.1 else 'COMMIT'}")

    def change_schema(self) -> None:
        dice = self._dice
        table = dice.choice(list(self.tables))
        columns = self.tables[table]
        old, other = dice.choice(list(columns)), dice.choice(list(columns))
        new = dice.choice([name for name in NAMES if name not in columns] or [None])
        kinds = ["add", "add", "rename", "swap", "move", "truncate", "create", "drop table"]
        match dice.choice(kinds + ([] if self._is_hologres else ["drop", "replace", "widen", "widen"])):
            case "add" if new:
                columns[new] = dice.choice(list(WIDER))
                self._source.run(f"ALTER TABLE {table} ADD {new} {columns[new]} {dice.choice(['', 'FIRST', 'AFTER id'])}")
            case "rename" if new:
                columns[new] = columns.pop(old)
                self._source.run(f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}")
            case "swap" if old != other:
                columns[old], columns[other] = columns[other], columns[old]
                self._source.run(f"ALTER TABLE {table} CHANGE {old} {other} {columns[other]}, CHANGE {other} {old} {columns[old]}")
            case "move":
                self._source.run(f"ALTER TABLE {table} MODIFY {old} {columns[old]} FIRST")
            case "drop" if len(columns) > 1:
                del columns[old]
                self._source.run(f"ALTER TABLE {table} DROP {old}")
            case "replace":
                columns[old] = dice.choice(list(WIDER))
                self._source.run(f"ALTER TABLE {table} DROP {old}, ADD {old} {columns[old]}")
            case "widen" if columns[old] in WIDER:
                columns[old] = WIDER[columns[old]]
                self._source.run(f"ALTER TABLE {table} MODIFY {old} {columns[old]}")
            case "truncate":
                self._source.run(f"TRUNCATE {table}")
            case "create" if (name := f"t{dice.randrange(7)}") not in self.tables:
                self.create(name)
            case "drop table" if len(self.tables) > 2:
                del self.tables[table]
                self._source.run(f"DROP TABLE {table}")


def contents(database, prefix: str) -> list[tuple[object, ...]]:
    """Each table's column names and rows, whatever the order of its columns."""
    found: list[tuple[object, ...]] = []
    for table in (f"t{n}" for n in range(7)):
        with suppress(pymysql.ProgrammingError, psycopg.errors.UndefinedTable, sqlite3.OperationalError):
            names, rows = database.described(f"SELECT * FROM {prefix}{table}")
            found.append((table, *sorted(names)))
            found += [(table, *(value for _, value in sorted(zip(names, row)))) for row in rows]
    return found


def check(w: World, sink: str, seed: int) -> None:
    dice = random.Random(f"{sink} {seed}")
    writer = Writer(w, dice, sink == "hologres")
    to: Target = target(w, sink)
    for table in ("t0", "t1", "t2"):
        writer.create(table)
    guarantee = {"sink.delivery-guarantee": "exactly-once"} if (seed + SINKS.index(sink)) % 2 else {}
    job = start(w, {**to.options, **guarantee},
                {"scan.binlog.newly-added-table.enabled": "true", "scan.incremental.snapshot.chunk.size": 5, RATE_LIMIT: 40},
                {"schema.change.behavior": "evolve", "parallelism": dice.choice((1, 3))}, TO_MART)
    with w.repeating(writer.change_rows, 0.003):
        w.sleep(dice.random() / 5)
        job.kill().restart()
        w.wait("no row arrived", lambda: len(contents(to.database, to.prefix)) > len(writer.tables))
    for _ in range(STEPS // 30):  # The rate limit makes the snapshot last.
        writer.change_schema()
        writer.change_rows()
        w.sleep(dice.random() / 10)
    edit(job.kill(), f"{RATE_LIMIT}: 40", "").restart()
    for _ in range(STEPS):
        if dice.random() < 0.12:
            writer.change_schema()
            if dice.random() < 0.2:  # Some time within the change's way to the target.
                job.streaming()
                w.sleep(dice.random() / 8)
                job.kill().restart()
        else:
            writer.change_rows()
    w.expect(lambda: contents(to.database, to.prefix), contents(w.source, ""))


for each_sink in SINKS:
    for each_seed in range(int(FIRST), int(LAST or FIRST) + 1):
        globals()[f"scenario_{each_sink}_seed_{each_seed}"] = lambda w, sink=each_sink, seed=each_seed: check(w, sink, seed)
