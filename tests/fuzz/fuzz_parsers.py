"""Runs the targets of tests/fuzz/targets/ under libFuzzer, with ASan and UBSan.

Each starts from the project's own examples, and keeps what it learns in build/fuzz/corpus/. An input that does harm is
left in build/fuzz/found/; once that is mended, move it to tests/fuzz/found/, where a unit test replays it.
"""
import argparse
import hashlib
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import seeds
from scenario_servers import ROOT

BUILD = ROOT / "build/fuzz"
LIMITS = ("-max_len=8192", "-timeout=10", "-rss_limit_mb=2048")
TARGETS: dict[str, Callable[[], Iterator[bytes]]] = {
    "sql": seeds.sql, "binlog": seeds.binlog, "checkpoint": seeds.checkpoint, "csv": seeds.csv, "ddl": seeds.ddl,
    "json": seeds.json, "yaml": seeds.yaml,
}


def corpus_of(target: str) -> Path:
    folder = BUILD / "corpus" / target
    if not folder.exists():
        inputs = list(TARGETS[target]())
        folder.mkdir(parents=True)
        for seed in inputs:
            (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    return folder


def fuzz(target: str, seconds: int) -> bool:
    log = BUILD / f"{target}.log"
    command: list[str | Path] = [BUILD / "tests/fuzz/targets/fuzz", corpus_of(target), *LIMITS, f"-max_total_time={seconds}",
                                 f"-artifact_prefix={BUILD}/found/{target}-"]
    with log.open("wb") as sink:
        status = subprocess.run(command, env={**os.environ, "FUZZ_TARGET": target, "UBSAN_OPTIONS": "print_stacktrace=1"},
                                stderr=sink, check=False).returncode
    lines = re.findall(r"(?m)^(?:Done \d+ runs.*|SUMMARY: .*|.*Test unit written to.*)", log.read_text(errors="replace"))
    print(f"{target}: {'; '.join(lines)}" + (f"; see {log}" if status else ""), flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=600, help="for each target (default %(default)s)")
    parser.add_argument("-j", type=int, default=os.cpu_count(), metavar="N", help="targets at a time")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(TARGETS):
        parser.error(f"there is no target {min(unknown)}")
    (BUILD / "found").mkdir(exist_ok=True)
    with ThreadPoolExecutor(arguments.j) as pool:
        harmless = list(pool.map(partial(fuzz, seconds=arguments.seconds), arguments.targets or TARGETS))
    return int(not all(harmless))


if __name__ == "__main__":
    sys.exit(main())
