"""Evaluates random expressions in Millrace and in Apache Flink, and prints those on which they differ.

    python3 tests/fuzz/compare_expressions.py --seed 1 --count 1000

A seed fixes the table, the time zone and the expressions. The exit status is 1 if any differ.
"""
import argparse
import json
import math
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from expression_grammar import COLUMNS, Generator

ROOT = Path(__file__).resolve().parents[2]
ROWS = 16
EXPRESSIONS_PER_QUERY = 100
ZONES = ["UTC", "Asia/Shanghai", "America/New_York"]
CELL = re.compile(r'((?:"[^"]*")+|[^,\n]*)([,\n])')

Answer = list[str] | str  # A cell for each row, or why the query failed.
Engine = Callable[[Path], tuple[bool, str]]  # Runs a script, and gives its rows or its error.


def millrace_engine(binary: Path) -> Engine:
    def run(script: Path) -> tuple[bool, str]:
        done = subprocess.run([binary, "run", "--output", "csv", script], capture_output=True, check=False)
        message = done.stderr.decode(errors="replace")
        if done.returncode not in (0, 1, 2) or "Sanitizer" in message or "runtime error" in message:
            sys.exit(f"Millrace crashed on\n{script.read_text()}\n{message}")
        return (True, done.stdout.decode(errors="replace")) if done.returncode == 0 else (False, message)

    return run


def flink_engine(server: subprocess.Popen[str]) -> Engine:
    def run(script: Path) -> tuple[bool, str]:
        assert server.stdin and server.stdout
        print(script, file=server.stdin, flush=True)
        succeeded = server.stdout.readline().strip() == "ok"
        return succeeded, Path(f"{script}.{'out' if succeeded else 'err'}").read_text(errors="replace")

    return run


def columns_of(output: str) -> list[list[str]]:
    """Cells keep their quotes, which tell the empty string from NULL."""
    rows: list[list[str]] = [[]]
    for cell, end in CELL.findall(output):
        rows[-1].append(cell)
        if end == "\n":
            rows.append([])
    ordered = sorted(rows[1:-1], key=lambda row: int(row[1]))
    return [list(column) for column in zip(*ordered, strict=True)][2:]


class Table:
    def __init__(self, folder: Path, seed: int, generator: Generator) -> None:
        self.rows = [generator.row(number) for number in range(ROWS)]
        (folder / "rows.json").write_text("\n".join(self.rows) + "\n")
        columns = ", ".join(f"{name} {declared}" for sort in COLUMNS.values() for name, declared in sort.items())
        self._script = folder / "query.sql"
        self._setup = (
            f"SET 'table.local-time-zone' = '{ZONES[seed % len(ZONES)]}';\n"
            f"CREATE TABLE sample (id INT, {columns})\n"
            f"WITH ('connector' = 'filesystem', 'path' = '{folder}/rows.json', 'format' = 'json');\n"
        )

    def ask(self, engine: Engine, expressions: list[str], suspect: bool = False) -> dict[str, Answer]:
        """Halves a query that fails, or is `suspect`ed to, until each culprit stands alone."""
        if not expressions:
            return {}
        if not suspect or len(expressions) == 1:
            items = ",\n".join(f"{sql} AS e{number}" for number, sql in enumerate(expressions))
            self._script.write_text(f"{self._setup}SELECT id,\n{items}\nFROM sample;\n")
            succeeded, output = engine(self._script)
            if succeeded:
                return dict(zip(expressions, columns_of(output), strict=True))
            if len(expressions) == 1:
                return {expressions[0]: output.strip().split("\n")[0][:200]}
        middle = len(expressions) // 2
        first = self.ask(engine, expressions[:middle])
        all_passed = not any(isinstance(answer, str) for answer in first.values())
        return first | self.ask(engine, expressions[middle:], suspect=all_passed)

    def describe_row(self, number: int, sql: str) -> str:
        names = set(re.findall(r"\w+", sql))
        return str({name: value for name, value in json.loads(self.rows[number]).items() if name in names})


def cells_agree(sort: str, ours: str, theirs: str) -> bool:
    """Java 17 prints some floating-point numbers with more digits than they need."""
    if ours == theirs or not ours or not theirs or sort not in ("inexact", "double", "float"):
        return ours == theirs
    if sort == "inexact":
        return math.isclose(float(ours), float(theirs), rel_tol=1e-13)
    return struct.pack(sort[0], float(ours)) == struct.pack(sort[0], float(theirs))


def judge(table: Table, sort: str, sql: str, ours: Answer, theirs: Answer) -> str:
    if isinstance(theirs, str):
        if isinstance(ours, str):
            return "fail in both"
        print(f"FLINK FAILS {sql}\n    {theirs}")
        return "fail in Flink alone"
    if isinstance(ours, str):
        print(f"DIFFERS {sql}\n    {ours}")
        return "differ"
    for number, (our, their) in enumerate(zip(ours, theirs, strict=True)):
        if not cells_agree(sort, our, their):
            print(f"DIFFERS {sql}\n    {table.describe_row(number, sql)}: Millrace [{our}], Flink [{their}]")
            return "differ"
    return "agree"


def compare(options: argparse.Namespace, folder: Path, flink: Engine) -> Counter[str]:
    generator = Generator(options.seed)
    table = Table(folder, options.seed, generator)
    sorts: dict[str, str] = {}
    while len(sorts) < options.count:
        sort, sql = generator.expression()
        sorts[sql] = sort
    kept = ROOT / "build" / f"flink-answers-{options.seed}.json"
    theirs: dict[str, Answer] = json.loads(kept.read_text()) if options.reuse and kept.exists() else {}
    verdicts: Counter[str] = Counter()
    for start in range(0, options.count, EXPRESSIONS_PER_QUERY):
        group = list(sorts)[start : start + EXPRESSIONS_PER_QUERY]
        ours = table.ask(millrace_engine(options.engine), group)
        unasked = [sql for sql in group if sql not in theirs]
        # What fails here probably fails there, and would spoil the query for the others.
        theirs |= table.ask(flink, [sql for sql in unasked if not isinstance(ours[sql], str)])
        for sql in unasked:
            if sql not in theirs:
                theirs |= table.ask(flink, [sql])
        kept.write_text(json.dumps(theirs))
        verdicts.update(judge(table, sorts[sql], sql, ours[sql], theirs[sql]) for sql in group)
        sys.stdout.flush()
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=1000, help="how many different expressions")
    parser.add_argument("--engine", type=Path, default=ROOT / "build" / "millrace")
    parser.add_argument("--reuse", action="store_true", help="take Flink's answers from the last run of this seed")
    options = parser.parse_args()
    # Each query runs for an instant, so optimising it is wasted.
    environment = {"FLINK_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC", **os.environ}
    command = [str(ROOT / "tools" / "flink-sql"), "--serve"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment) as server,
    ):
        verdicts = compare(options, Path(folder), flink_engine(server))
    print(f"seed {options.seed}: " + ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    return int(verdicts["differ"] > 0)


if __name__ == "__main__":
    sys.exit(main())
