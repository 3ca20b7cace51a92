"""The auction data that the query benchmarks read, their job files, and the cost of running one.

In a job file `-- include X` stands for versus-jobs/common/X.sql, ${data} for the input folder and ${out} for an empty
folder. Peak RSS never reads below this script's own (about 13 MB), which a child inherits.
"""
import fcntl
import os
import re
import shutil
import signal
import string
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parent / "tools"
FLINK = TOOLS / "flink-sql"
JOBS = HERE / "versus-jobs"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "millrace-versus"
SEED = 1
USUAL_ROWS = 5_000_000
LABELS = 10_000
TIMEOUT_S = 900
JAVA_OPTS = "-XX:+UseParallelGC -Xmx4g"  # FLINK_JAVA_OPTS, if set, replaces these

Command = list[str | Path]


class Cost(NamedTuple):
    cpu: float
    wall: float
    rss_mb: float


class Failure(Exception):
    pass


def render(text: str, **values: object) -> str:
    def include(match: re.Match[str]) -> str:
        return (JOBS / "common" / f"{match[1]}.sql").read_text().rstrip()

    return string.Template(re.sub(r"(?m)^-- include (\S+)$", include, text)).safe_substitute(values)


def write_job(folder: Path, text: str, data: Path) -> Path:
    script, out, labels = folder / "job.sql", folder / "out", folder / "labels.csv"
    out.mkdir()
    labels.write_text("".join(f"{code},label {code}\n" for code in range(LABELS)))
    script.write_text(render(text, data=data, out=out, labels=labels))
    return script


def duckdb_command() -> Command:
    folder = subprocess.run([TOOLS / "peers", "duckdb"], check=True, text=True, stdout=subprocess.PIPE).stdout
    return [Path(folder.strip()) / "bin" / "duckdb", "-init", os.devnull, "-bail", "-f"]


def dataset(rows: int) -> Path:
    """Returns the folder of input files, which is made once per size and version of the generator."""
    generator = JOBS / "common" / "generate.sql"
    folder = CACHE / f"{rows}-{SEED}-{zlib.crc32(generator.read_bytes()):08x}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            print(f"generating {rows:,} bids in {folder}", file=sys.stderr)
            partial = CACHE / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            script = partial / "generate.sql"
            script.write_text(render(generator.read_text(), data=partial, rows=rows, seed=SEED))
            subprocess.run([*duckdb_command(), script], check=True, cwd=partial, stdin=subprocess.DEVNULL)
            partial.rename(folder)
    return folder.resolve()


def warm(folder: Path, pattern: str = "*") -> None:
    """Reads the inputs into the page cache, so that whoever runs first does not pay for the disk."""
    for path in folder.glob(pattern):
        with open(path, "rb", buffering=0) as file:
            while file.read(1 << 18):
                pass


def measure(command: Command, text: str, data: Path) -> Cost:
    """Runs `command job.sql` in a scratch folder and returns its cost."""
    with tempfile.TemporaryDirectory(prefix="versus-") as scratch:
        script, log = write_job(Path(scratch), text, data), Path(scratch) / "log"
        with open(log, "wb") as sink:
            began = time.monotonic()
            child = subprocess.Popen([*command, script], cwd=scratch, stdin=subprocess.DEVNULL,
                                     stdout=sink, stderr=sink)
            alarm = threading.Timer(TIMEOUT_S, os.kill, (child.pid, signal.SIGKILL))
            alarm.start()
            try:
                _, status, usage = os.wait4(child.pid, 0)
                wall = time.monotonic() - began
                child.returncode = os.waitstatus_to_exitcode(status)
            finally:
                alarm.cancel()
                child.kill()  # does nothing unless we were interrupted
        if child.returncode != 0:
            why = f"timed out after {TIMEOUT_S} s" if wall >= TIMEOUT_S else f"exit status {child.returncode}"
            raise Failure(f"{why}\n{log.read_text(errors='replace')[-1000:]}".strip())
        return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


def describe_machine(rows: int) -> str:
    flags = os.environ.setdefault("FLINK_JAVA_OPTS", JAVA_OPTS)
    return f"{rows:,} bids; {os.cpu_count()} cores; load {os.getloadavg()[0]:.1f}; JVM flags: {flags}"
