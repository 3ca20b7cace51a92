"""Runs the queries of the Nexmark benchmark on Apache Flink and on the engine.

For each, it checks on a small input that both end with the same table, and compares their CPU on a larger one.
Flink's start-up is left out: all of its jobs run in one JVM, which the checks have warmed up. Only the engine takes
checkpoints, one every second. q6 is missing, since Flink cannot run it; q12 counts in processing time, so it only
has to run.

Jobs are nexmark-jobs/NAME.sql, or for Flink NAME.flink.sql where there is one.
Exit status: 1 if a run fails, a result differs or --min-ratio is missed.
"""
import argparse
import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import versus

JOBS = versus.HERE / "nexmark-jobs"
FLINK = versus.TOOLS / "flink-sql"
UNCHECKED = {"q12"}
UPSERTED_BY_FLINK = {"q9"}  # It prints the new row of an update, but not the old.
CHECKED_ROWS = 120_000
LABELS = 10_000
# Flink's result does not then depend on the order in which its readers happen to take the parts of a file.
IN_ORDER = "SET 'parallelism.default' = '1';\nSET 'table.exec.mini-batch.enabled' = 'false';\n"
INSERT = "INSERT INTO sink\n"


class Table(NamedTuple):
    rows: int
    digest: int  # The sum of those of its rows, so their order does not count.


def final_table(changelog: Path, upserts: bool = False) -> Table:
    """With `upserts`, each row replaces the last that had its first column."""
    rows = digest = 0
    with open(changelog, "rb") as file:
        file.readline()
        changes = {change.split(b",")[1]: change for change in file}.values() if upserts else file
        for change in changes:
            sign = 1 if change.startswith(b"+") else -1
            rows += sign
            digest += sign * int.from_bytes(hashlib.blake2b(change[3:], digest_size=16).digest())
    return Table(rows, digest)


def cpu_of(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def job_text(name: str, runner: str) -> str:
    own = JOBS / f"{name}.{runner}.sql"
    return (own if own.exists() else JOBS / f"{name}.sql").read_text()


class Inputs:
    def __init__(self, rows: int, scratch: Path) -> None:
        self.small = versus.dataset(CHECKED_ROWS).resolve()
        self.large = versus.dataset(rows).resolve()
        versus.warm(self.large)
        self.scratch = scratch
        self.labels = scratch / "labels.csv"
        self.labels.write_text("".join(f"{code},label {code}\n" for code in range(LABELS)))

    def write_script(self, text: str, data: Path) -> Path:
        """Each gets a folder of its own."""
        script = Path(tempfile.mkdtemp(dir=self.scratch)) / "job.sql"
        script.write_text(text)
        script.write_text(versus.render(script, data=data, out=script.with_name("out"), labels=self.labels))
        return script


class Flink:
    """One JVM, which starts when it is first needed. What it has been asked before comes from `kept`."""

    def __init__(self, inputs: Inputs, kept: Path) -> None:
        self.inputs = inputs
        self.kept = kept
        self.server: subprocess.Popen[str] | None = None
        kept.mkdir(parents=True, exist_ok=True)

    def close(self) -> None:
        if self.server:
            self.server.communicate()

    def run(self, script: Path) -> float:
        """Returns the CPU that it took."""
        self.server = self.server or subprocess.Popen([FLINK, "--serve"], stdin=subprocess.PIPE,
                                                      stdout=subprocess.PIPE, text=True)
        assert self.server.stdin and self.server.stdout
        before = cpu_of(self.server.pid)
        print(script, file=self.server.stdin, flush=True)
        if self.server.stdout.readline().strip() != "ok":
            raise versus.Failure(Path(f"{script}.err").read_text())
        return cpu_of(self.server.pid) - before

    def record_of(self, text: str, data: Path) -> Path:
        return self.kept / f"{data.name}-{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"

    def table(self, name: str) -> Table:
        text = job_text(name, "flink").replace(INSERT, IN_ORDER)
        record = self.record_of(text, self.inputs.small)
        if not record.exists():
            script = self.inputs.write_script(text, self.inputs.small)
            self.run(script)
            record.write_text(json.dumps(final_table(Path(f"{script}.out"), name in UPSERTED_BY_FLINK)))
        return Table(*json.loads(record.read_text()))

    def cpu(self, name: str) -> float:
        text = job_text(name, "flink")
        record = self.record_of(text, self.inputs.large)
        if not record.exists():
            if not self.server:
                self.run(self.inputs.write_script(text, self.inputs.small))
            record.write_text(json.dumps(self.run(self.inputs.write_script(text, self.inputs.large))))
        return float(record.read_text())


class Engine:
    def __init__(self, inputs: Inputs, program: Path, timeout: float) -> None:
        self.inputs = inputs
        self.command: versus.Command = [program.resolve(), "run", "--checkpoint-dir", "checkpoints"]
        self.timeout = timeout

    def table(self, name: str) -> Table:
        script = self.inputs.write_script(job_text(name, "engine").replace(INSERT, ""), self.inputs.small)
        with open(script.with_name("changes.csv"), "wb") as changes:
            done = subprocess.run([*self.command, "--output", "csv", script], cwd=script.parent, stdout=changes,
                                  stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, timeout=self.timeout, check=False)
        if done.returncode != 0:
            raise versus.Failure(done.stderr.decode(errors="replace")[-1000:])
        return final_table(Path(changes.name))

    def cpu(self, name: str) -> float:
        script = self.inputs.write_script(job_text(name, "engine"), self.inputs.large)
        return versus.measure(self.command, script, self.inputs.large, self.timeout).cpu


def judge(ours: Table, theirs: Table | None) -> tuple[str, bool]:
    if theirs is None:
        return f"{ours.rows:,} rows, not compared", ours.rows > 0
    if ours.rows > 0 and ours == theirs:
        return f"{ours.rows:,} rows agree", True
    return f"DIFFERENT: {ours.rows:,} rows, and Flink has {theirs.rows:,}", False


def compare(flink: Flink, engine: Engine, names: list[str]) -> tuple[list[float], bool]:
    """Prints the table. Returns the ratios, and whether every query ran and was right."""
    with closing(flink):
        answers = {name: flink.table(name) for name in names if name not in UNCHECKED}
        costs = {name: flink.cpu(name) for name in names}
    print(f"{'query':6}{'flink cpu':>10}{'engine cpu':>12}{'ratio':>8}  on {CHECKED_ROWS:,} bids", flush=True)
    ratios, all_right = [], True
    for name in names:
        try:
            verdict, is_right = judge(engine.table(name), answers.get(name))
            cpu = engine.cpu(name)
        except (versus.Failure, subprocess.TimeoutExpired) as failure:
            print(f"{name:6}failed: {failure}", flush=True)
            all_right = False
            continue
        all_right &= is_right
        ratios.append(costs[name] / max(cpu, 0.001))
        print(f"{name:6}{costs[name]:10.2f}{cpu:12.2f}{ratios[-1]:8.1f}  {verdict}", flush=True)
    return ratios, all_right


def parse_arguments(names: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", choices=names, metavar="NAME", help="run this query (repeatable)")
    parser.add_argument("--rows", type=int, default=5_000_000, help="number of bids (default %(default)s)")
    parser.add_argument("--engine", type=Path, default="build/millrace", help="(default %(default)s)")
    parser.add_argument("--keep-flink", type=Path, metavar="DIR",
                        help="keep Flink's answers and costs here, and use those that an earlier run left")
    parser.add_argument("--min-ratio", type=float, default=0, metavar="R", help="exit 1 if the mean ratio is below R")
    parser.add_argument("--timeout", type=float, default=900, metavar="S", help="per run of the engine (default %(default)s)")
    return parser.parse_args()


def main() -> int:
    names = sorted((path.stem for path in JOBS.glob("*.sql") if "." not in path.stem), key=lambda name: int(name[1:]))
    arguments = parse_arguments(names)
    os.environ.setdefault("FLINK_JAVA_OPTS", versus.JAVA_OPTS)
    with tempfile.TemporaryDirectory(prefix="nexmark-") as scratch:
        inputs = Inputs(arguments.rows, Path(scratch))
        print(f"{arguments.rows:,} bids; load {os.getloadavg()[0]:.1f}; JVM flags: {os.environ['FLINK_JAVA_OPTS']}")
        ratios, all_right = compare(Flink(inputs, arguments.keep_flink or Path(scratch)),
                                    Engine(inputs, arguments.engine, arguments.timeout), arguments.only or names)
    mean = statistics.geometric_mean(ratios) if ratios else 0
    print(f"geometric mean of the ratio, {len(ratios)} queries: {mean:.1f}")
    return 0 if all_right and mean >= arguments.min_ratio else 1


if __name__ == "__main__":
    sys.exit(main())
