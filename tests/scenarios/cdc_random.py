"""Random tables, keys, writes and DDL, with stops, kills and lost connections in the snapshot and after it.

The job appends every change to a SQLite table, exactly once, so that its whole changelog can be replayed even after
kills. That must never retract a row that it has not emitted, and must end equal to the tables.

CDC_SEEDS=100-150 runs other seeds. A seed fixes the choices, but not how the threads interleave.
"""
import json
import os
import random
import signal
import time
import uuid
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import pymysql

from scenario_servers import Failure
from scenario_world import (
    APPEND_ONLY,
    CHUNK_KEY,
    CHUNK_SIZE,
    EXACTLY_ONCE,
    RATE_LIMIT,
    Job,
    Row,
    World,
    also_on_mysql,
    keyed,
    literal,
)

Dice = random.Random
ROWS = 240
LABELS = ", ".join(f"'v{n * 37 % 100}'" for n in range(100))
LOCK_ERRORS = (1205, 1213, 1412, 1614)


@dataclass(frozen=True)
class Kind:
    type: str
    value: Callable[[Dice], object]
    wider: str | None = None  # A type to which every value converts unchanged.
    shown: str = "CAST({} AS CHAR)"


def word(letters: str, longest: int = 5) -> Callable[[Dice], object]:
    return lambda dice: "".join(dice.choices(letters, k=dice.randint(1, longest)))


def moment(dice: Dice) -> str:
    return f"{dice.randint(1971, 2037)}-{dice.randint(1, 12)}-28 {dice.randrange(24)}:07:09.{dice.randrange(10**6):06}"


KEY_KINDS = [
    Kind("INT", lambda dice: dice.randint(-ROWS, ROWS), "BIGINT"),
    Kind("TINYINT UNSIGNED", lambda dice: dice.randrange(256), "MEDIUMINT UNSIGNED"),
    Kind("BIGINT", lambda dice: dice.choice([-1, 1]) * dice.getrandbits(dice.choice([4, 40, 63]))),
    Kind("BIGINT UNSIGNED", lambda dice: dice.choice([2**63, 2**64 - ROWS]) + dice.randrange(-ROWS, ROWS)),
    Kind("DECIMAL(22, 3)", lambda dice: f"{dice.uniform(-1, 1) * 10 ** dice.randrange(18):.3f}", "DECIMAL(30, 3)"),
    Kind("VARCHAR(9) COLLATE utf8mb4_general_ci", word("aBcDzZ_0é中"), "VARCHAR(99) COLLATE utf8mb4_general_ci"),
    Kind("VARCHAR(9) COLLATE utf8mb4_bin", word("aA\t z😀")),
    Kind("CHAR(5) CHARSET latin1", word("aÄäZ_€9")),
    Kind("VARCHAR(5) CHARSET gbk", word("中国乗客aZ")),
    Kind("VARCHAR(5) CHARSET utf16", word("aBz中é")),
    Kind("DATETIME(3)", moment),
    Kind("TIMESTAMP(6) DEFAULT '2000-01-01'", moment),
    Kind("DATE", lambda dice: moment(dice).split()[0]),
    Kind("TIME(2)", lambda dice: f"{dice.randint(-800, 800)}:01:02.{dice.randrange(100):02}"),
    Kind(f"ENUM({LABELS})", lambda dice: f"v{dice.randrange(100)}"),
    Kind("BINARY(3)", lambda dice: bytes(dice.choices(b"\0 a\xff\1\x80", k=3)), shown="LOWER(HEX({}))"),
    Kind("VARBINARY(4)", lambda dice: bytes(dice.choices(b"\0 a\xff", k=dice.randrange(5))), shown="LOWER(HEX({}))"),
    Kind("BIT(11)", lambda dice: dice.getrandbits(11), shown="{} + 0"),
]
MARIADB_KINDS = [
    Kind("UUID", lambda dice: str(uuid.UUID(int=dice.getrandbits(128), version=dice.choice([1, 4])))),
    Kind("INET6", lambda dice: ":".join(dice.choices(["0", "0", "1", "ffff"], k=8))),
]
OTHER_KINDS = [
    Kind("TEXT CHARSET cp1251", word("да нет", 300), "MEDIUMTEXT CHARSET utf8mb4"),
    Kind("ENUM('s', 'm')", lambda dice: dice.choice("sm"), "ENUM('xs', 'm', 's')"),
    Kind("SET('a', 'b', 'c')", lambda dice: dice.randrange(8), "SET('a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i')"),
    Kind("YEAR", lambda dice: dice.randint(1901, 2155)),
    Kind("JSON", lambda dice: json.dumps({"n": dice.randrange(10**6), "list": [dice.random()] * dice.randrange(3)})),
]


class Table:
    """Its columns k0 and k1 are the key, if it has one. The job declares all of these, and none that DDL adds."""

    def __init__(self, w: World, name: str, dice: Dice) -> None:
        self.name = name
        key_kinds = KEY_KINDS + (MARIADB_KINDS if w.flavour == "mariadb" else [])
        keys = {f"k{n}": kind for n, kind in enumerate(dice.choices(key_kinds, k=dice.choice([1, 1, 2])))}
        self.keys = list(keys)
        self.kinds = {**keys, **{f"c{n}": dice.choice(key_kinds + OTHER_KINDS * 2) for n in range(3)}}
        self.types = {column: kind.type for column, kind in self.kinds.items()}
        self.extras: list[str] = []
        self.constraint = dice.choice(["PRIMARY KEY"] * 4 + ["UNIQUE KEY", "KEY"])
        leading = [keys["k0"].value(dice) for _ in range(dice.choice([3, ROWS]) if len(keys) > 1 else ROWS)]
        self.pool = [[literal(dice.choice(leading)), *(literal(keys[column].value(dice)) for column in self.keys[1:])]
                     for _ in range(ROWS)]
        columns = [self.definition(column) for column in dice.sample(list(self.kinds), len(self.kinds))]
        w.source.run(f"CREATE TABLE {name} ({', '.join(columns)}, {self.constraint} ({', '.join(self.keys)}))")
        w.source.run(self.insert(dice, ROWS))

    def definition(self, column: str) -> str:
        return f"{column} {self.types[column]} {'NOT NULL' if column in self.keys else 'NULL'}"

    def value(self, dice: Dice, column: str) -> str:
        return literal(self.kinds[column].value(dice) if dice.random() < 0.8 else None)

    def insert(self, dice: Dice, count: int, verb: str = "INSERT IGNORE") -> str:
        rows = ([*dice.choice(self.pool), *(self.value(dice, f"c{n}") for n in range(3))] for _ in range(count))
        values = ", ".join(f"({', '.join(row)})" for row in rows)
        return f"{verb} INTO {self.name} ({', '.join(self.kinds)}) VALUES {values}"

    def write(self, dice: Dice) -> str:
        here, there = ([f"{column} = {value}" for column, value in zip(self.keys, dice.choice(self.pool))] for _ in "ab")
        where = dice.choice([" AND ".join(here), here[0], here[0].replace("=", ">=", 1)]) + f" LIMIT {dice.randint(1, 3)}"
        column = f"c{dice.randrange(3)}"
        return dice.choices([
            self.insert(dice, dice.randint(1, 4)),
            self.insert(dice, 1, "REPLACE"),
            f"UPDATE {self.name} SET {column} = {self.value(dice, column)} WHERE {where}",
            f"UPDATE IGNORE {self.name} SET {', '.join(there)} WHERE {where}",
            f"DELETE FROM {self.name} WHERE {where}",
        ], weights=[3, 1, 4, 2, 2])[0]

    def alter(self, dice: Dice) -> str:
        column, other = dice.sample(list(self.kinds), 2)
        place = dice.choice(["FIRST", f"AFTER {other}", ""])
        match dice.choice(["add", "add", "drop", "move", "widen", "rebuild", "rename"]):
            case "drop" if self.extras:
                return f"ALTER TABLE {self.name} DROP {self.extras.pop(0)}"
            case "widen" if self.kinds[column].wider and column not in self.keys:
                self.types[column] = self.kinds[column].wider
                return f"ALTER TABLE {self.name} MODIFY {self.definition(column)} {place}"
            case "move":
                return f"ALTER TABLE {self.name} MODIFY {self.definition(column)} {place}"
            case "rebuild":
                return f"ALTER TABLE {self.name} FORCE"
            case "rename":
                return f"RENAME TABLE {self.name} TO away, away TO {self.name}"
        self.extras.append(f"x{dice.getrandbits(32)}")
        return f"ALTER TABLE {self.name} ADD {self.extras[-1]} {dice.choice(KEY_KINDS + OTHER_KINDS).type} NULL {place}"

    def source(self, w: World, shared: dict[str, object]) -> str:
        columns = ", ".join(f"{column} STRING" for column in self.kinds) + ", row_kind STRING METADATA VIRTUAL"
        if self.constraint != "KEY":
            columns = keyed(columns, ", ".join(self.keys))
        options = {**shared, CHUNK_KEY: "k0" if self.constraint == "KEY" else None}
        return w.cdc(columns, options, self.name).replace("TABLE src", f"TABLE {self.name}")

    def select(self, spell: Callable[[str], str]) -> str:
        cells = [spell(column) if column in self.kinds else "''" for column in ("k0", "k1", "c0", "c1", "c2")]
        return f"'{self.name}', {', '.join(cells)} FROM {self.name}"


def writer(w: World, tables: list[Table], dice: Dice) -> Callable[[], None]:
    session = w.source.session()

    def transaction() -> None:
        first, second = ("; ".join(dice.choice(tables).write(dice) for _ in range(dice.randint(1, 2))) for _ in "ab")
        xid = f"'x{dice.getrandbits(32)}'"
        try:
            match dice.choice(["plain"] * 6 + ["undone", "savepoint", "xa"]):
                case "plain":
                    session.run(f"BEGIN; {first}; {second}; COMMIT")
                case "undone":
                    session.run(f"BEGIN; {first}; ROLLBACK")
                case "savepoint":
                    session.run(f"BEGIN; {first}; SAVEPOINT s; {second}; ROLLBACK TO s; COMMIT")
                case "xa":
                    session.run(f"XA START {xid}; {first}; XA END {xid}; XA PREPARE {xid}")
                    time.sleep(dice.uniform(0, 0.03))
                    session.run(f"XA {dice.choice(['COMMIT', 'COMMIT', 'ROLLBACK'])} {xid}")
        except pymysql.OperationalError as error:
            if error.args[0] not in LOCK_ERRORS:
                raise
            for ending in (f"XA END {xid}", f"XA ROLLBACK {xid}", "ROLLBACK"):
                with suppress(pymysql.Error):
                    session.run(ending)

    return transaction


def disturb(w: World, job: Job, tables: list[Table], dice: Dice) -> None:
    for _ in range(7):
        w.sleep(dice.uniform(0, 0.15))
        match dice.choice(["alter", "alter", "alter", "rotate", "disconnect", "kill", "kill", "stop"]):
            case "alter":
                statement = dice.choice(tables).alter(dice)
                if statement.startswith("RENAME"):  # MariaDB lists no table that is between two names.
                    w.wait("no row came", w.sqlite.query("SELECT 1 FROM changes LIMIT 1"))
                w.wait("the DDL keeps deadlocking", lambda statement=statement: succeeds(w, statement))
            case "rotate":
                w.source.run("FLUSH BINARY LOGS")
            case "disconnect":
                w.server.disconnect("reader")
            case "kill":
                job.kill().restart()
            case "stop":
                job.end(signal.SIGTERM, 0, -signal.SIGTERM).restart()  # It may have no handler yet.


def succeeds(w: World, statement: str) -> bool:
    try:
        w.source.run(statement)
    except pymysql.OperationalError as error:
        if error.args[0] in LOCK_ERRORS:
            return False
        raise
    return True


def replay(w: World) -> list[Row]:
    table: Counter[Row] = Counter()
    for op, *row in w.sqlite.rows("SELECT * FROM changes ORDER BY rowid"):
        table[tuple(row)] += 1 if op[0] == "+" else -1
        if table[tuple(row)] < 0:
            raise Failure(f"retracts a row that was never emitted: {op} {row}")
    return list(table.elements())


def play(w: World, seed: int) -> None:
    dice = Dice(seed)
    tables = [Table(w, f"t{n}", dice) for n in range(dice.choice([1, 1, 2]))]
    names = ("op", "origin", "k0", "k1", "c0", "c1", "c2")
    w.sqlite.run(f"PRAGMA journal_mode = WAL; CREATE TABLE changes ({', '.join(f'{name} TEXT' for name in names)})")
    options = {**APPEND_ONLY, CHUNK_SIZE: dice.choice([2, 7, 40]), RATE_LIMIT: dice.choice([None, 2000, 4000]),
               "connect.max-retries": 10, "use.legacy.json.format": "false", "debezium.binary.handling.mode": "hex"}
    union = " UNION ALL ".join(f"SELECT row_kind, {table.select(str)}" for table in tables)
    statements = [
        "SET 'execution.checkpointing.interval' = '20ms'", f"SET 'parallelism.default' = '{dice.choice([1, 1, 4])}'",
        *(table.source(w, options) for table in tables),
        w.sqlite.declare(", ".join(f"{name} STRING" for name in names), EXACTLY_ONCE, "changes"),
        f"INSERT INTO dst {union}",
    ]
    with ExitStack() as writers:
        for _ in range(dice.choice([1, 2])):
            writers.enter_context(w.repeating(writer(w, tables, Dice(dice.random())), gap_s=0.01, linger_s=0))
        disturb(w, w.start(*statements), tables, dice)
    rows = [row for table in tables for row in w.source.rows(
        "SELECT " + table.select(lambda column, table=table: table.kinds[column].shown.format(column)))]
    w.expect(lambda: replay(w), rows)


def seeded(seed: int) -> Callable[[World], None]:
    return also_on_mysql(lambda w: play(w, seed))


FIRST, LAST = map(int, os.environ.get("CDC_SEEDS", "1-2").split("-"))
globals().update({f"scenario_seed_{seed}": seeded(seed) for seed in range(FIRST, LAST + 1)})
