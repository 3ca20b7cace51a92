"""Checks, on a small input, that a job ends with the same table on Flink and on the engine."""
import hashlib
import os
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import bids

CHECKED_ROWS = 120_000
INSERT = "INSERT INTO sink"
# Flink's result does not then depend on the order in which its readers happen to take the parts of a file.
IN_ORDER = "SET 'parallelism.default' = '1';\nSET 'table.exec.mini-batch.enabled' = 'false';\n"


class Table(NamedTuple):
    rows: int
    digest: int  # The sum of those of its rows, so their order does not count.


def add_up(changes: Iterable[bytes]) -> Table:
    rows = digest = 0
    for change in changes:
        sign = 1 if change.startswith(b"+") else -1
        rows += sign
        digest += sign * int.from_bytes(hashlib.blake2b(change[3:], digest_size=16).digest())
    return Table(rows, digest)


def final_table(script: Path, upserts: bool = False) -> Table:
    """What a job has written to files, or else printed. With `upserts`, a row replaces the last with its first column."""
    out = script.with_name("out")
    if parts := [path for path in out.rglob("[!._]*") if path.is_file()]:
        return add_up(b"+I," + bytes(part.parent.relative_to(out)) + line
                      for part in parts for line in part.read_bytes().splitlines())
    changes = Path(f"{script}.out").read_bytes().splitlines()[1:]
    return add_up({change.split(b",")[1]: change for change in changes}.values() if upserts else changes)


def visible(text: str, settings: str = "") -> str:
    """The job, printing what it would otherwise throw away."""
    return text.replace(INSERT, settings + (INSERT if "${out}" in text else ""))


class WarmFlink:
    """One JVM for many jobs."""

    def __init__(self) -> None:
        self._server = subprocess.Popen([bids.FLINK, "--serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def close(self) -> None:
        self._server.communicate()

    def _cpu_so_far(self) -> float:
        user, system = Path(f"/proc/{self._server.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def _run(self, script: Path) -> None:
        assert self._server.stdin and self._server.stdout
        print(script, file=self._server.stdin, flush=True)
        if self._server.stdout.readline().strip() != "ok":
            raise bids.Failure(Path(f"{script}.err").read_text())

    def table(self, text: str, upserts: bool = False) -> Table:
        with tempfile.TemporaryDirectory() as folder:
            script = bids.write_job(Path(folder), visible(text, IN_ORDER), bids.dataset(CHECKED_ROWS))
            self._run(script)
            return final_table(script, upserts)

    def cpu(self, text: str, data: Path) -> float:
        with tempfile.TemporaryDirectory() as folder:
            before = self._cpu_so_far()
            self._run(bids.write_job(Path(folder), text, data))
            return self._cpu_so_far() - before


def engine_table(command: bids.Command, text: str) -> Table:
    with tempfile.TemporaryDirectory() as folder:
        script = bids.write_job(Path(folder), visible(text), bids.dataset(CHECKED_ROWS))
        with open(f"{script}.out", "wb") as changes:
            done = subprocess.run([*command, "--output", "csv", script], cwd=folder, stdin=subprocess.DEVNULL,
                                  stdout=changes, stderr=subprocess.PIPE, timeout=bids.TIMEOUT_S, check=False)
        if done.returncode != 0:
            raise bids.Failure(done.stderr.decode(errors="replace")[-1000:])
        return final_table(script)


def require_same(name: str, ours: Table, theirs: Table) -> None:
    if ours.rows == 0 or ours != theirs:
        raise bids.Failure(f"{name}: the results differ: {ours.rows:,} rows, and Flink has {theirs.rows:,}")
