"""Runs the queries of the Nexmark benchmark on Apache Flink and on the engine.

For each, it checks on a small input that both end with the same table, and compares their CPU on a larger one.
Flink's start-up is left out: all of its jobs run in one JVM, which the checks have warmed up. Only the engine takes
checkpoints, one every second. q6 is missing, since Flink cannot run it; Two are left out of the mean: q12 counts in
processing time, so its rows cannot be compared, and for q13 Flink has no lookup in a file, so it uses a join.

Jobs are nexmark-jobs/NAME.sql, or for Flink NAME.flink.sql where there is one.
Exit status: 1 if a run fails, a result differs or --min-ratio is missed.
"""
import argparse
import statistics
import sys
from contextlib import closing
from pathlib import Path

import answers
import bids

JOBS = bids.HERE / "nexmark-jobs"
UNCHECKED = {"q12"}
UNLIKE = {"q13"}
UPSERTED_BY_FLINK = {"q9"}  # It prints the new row of an update, but not the old.


def job_text(name: str, runner: str) -> str:
    own = JOBS / f"{name}.{runner}.sql"
    return (own if own.exists() else JOBS / f"{name}.sql").read_text()


def check(flink: answers.WarmFlink, engine: bids.Command, name: str) -> str:
    ours = answers.engine_table(engine, job_text(name, "engine"))
    theirs = flink.table(job_text(name, "flink"), name in UPSERTED_BY_FLINK)
    if name in UNCHECKED:
        return f"{ours.rows:,} rows, not compared"
    answers.require_same(name, ours, theirs)
    return f"{ours.rows:,} rows agree"


def compare(engine: bids.Command, names: list[str], data: Path) -> list[float]:
    """Prints the table, and returns the ratios that count."""
    with closing(answers.WarmFlink()) as flink:
        verdicts = {name: check(flink, engine, name) for name in names}
        bids.warm(data)
        costs = {name: flink.cpu(job_text(name, "flink"), data) for name in names}
    print(f"{'query':6}{'flink cpu':>10}{'engine cpu':>12}{'ratio':>8}  on {answers.CHECKED_ROWS:,} bids")
    ratios = []
    for name in names:
        cpu = bids.measure(engine, job_text(name, "engine"), data).cpu
        if name not in UNCHECKED | UNLIKE:
            ratios.append(costs[name] / cpu)
        print(f"{name:6}{costs[name]:10.2f}{cpu:12.2f}{costs[name] / cpu:8.1f}  {verdicts[name]}", flush=True)
    return ratios


def main() -> int:
    names = sorted((path.stem for path in JOBS.glob("*.sql") if "." not in path.stem), key=lambda name: int(name[1:]))
    parser = argparse.ArgumentParser(prog="./dev bench nexmark", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", choices=names, metavar="NAME", help="run this query (repeatable)")
    parser.add_argument("--rows", type=int, default=bids.USUAL_ROWS, help="number of bids (default %(default)s)")
    parser.add_argument("--engine", type=Path, default="build/millrace", help="(default %(default)s)")
    parser.add_argument("--min-ratio", type=float, default=0, metavar="R", help="exit 1 if the mean ratio is below R")
    arguments = parser.parse_args()
    data = bids.dataset(arguments.rows)
    print(bids.describe_machine(arguments.rows), flush=True)
    ratios = compare([arguments.engine.resolve(), "run", "--checkpoint-dir", "checkpoints"], arguments.only or names, data)
    mean = statistics.geometric_mean(ratios) if ratios else 0
    print(f"geometric mean of the ratio, {len(ratios)} queries: {mean:.1f}")
    return int(mean < arguments.min_ratio)


if __name__ == "__main__":
    sys.exit(main())
