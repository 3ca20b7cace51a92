"""Checks that memory does not grow with state: on RocksDB across a SIGKILL, with a time to live, and with windows."""
import argparse
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

PAYLOAD_BYTES = 1000
ROCKSDB_LIMIT_MB = 512
FLAT_GROWTH = 1.25

# A tenth of the keys come again after all the others, and so are read back from disk, most of them after the kill.
LARGE_STATE = """
SET 'state.backend.type' = 'rocksdb';
CREATE TABLE events (id BIGINT, payload STRING) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000000', 'fields.payload.length' = '{payload}',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '{rows}');
CREATE TABLE tally (seen BIGINT, `keys` BIGINT, bytes BIGINT, PRIMARY KEY (seen) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:sqlite:tally.db', 'table-name' = 'tally');
INSERT INTO tally SELECT seen, COUNT(*), SUM(CAST(CHAR_LENGTH(payload) AS BIGINT))
FROM (SELECT COUNT(*) AS seen, MAX(payload) AS payload FROM events GROUP BY MOD(id, {keys})) GROUP BY seen;
"""

EVENTS = """
CREATE TABLE events (id BIGINT, ts AS TO_TIMESTAMP_LTZ(id, 3), WATERMARK FOR ts AS ts) WITH (
  'connector' = 'datagen', 'rows-per-second' = '{rate}',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '{rows}');
CREATE TABLE sink (id BIGINT, seen BIGINT) WITH ('connector' = 'blackhole');
"""
# No key comes twice.
FLAT_JOBS = {
    "time to live": "SET 'table.exec.state.ttl' = '1 s'; INSERT INTO sink SELECT id, COUNT(*) FROM events GROUP BY id;",
    "windows": """INSERT INTO sink SELECT id, COUNT(*)
        FROM HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '3' MINUTE)
        GROUP BY id, window_start, window_end;""",
}
FLAT_RATE = 200_000
FLAT_ROWS = 600_000


def start(engine: Path, folder: Path, script: str) -> subprocess.Popen[bytes]:
    (folder / "job.sql").write_text(script)
    return subprocess.Popen([engine, "run", "--checkpoint-dir", "checkpoints", "job.sql"], cwd=folder)


def peak_mb(job: subprocess.Popen[bytes], wanted_status: int) -> float:
    _, status, usage = os.wait4(job.pid, 0)
    job.returncode = os.waitstatus_to_exitcode(status)
    if job.returncode != wanted_status:
        sys.exit(f"the job ended with status {job.returncode}")
    return float(usage.ru_maxrss) / 1024


def large_state(engine: Path, keys: int) -> bool:
    again = keys // 10
    script = LARGE_STATE.format(payload=PAYLOAD_BYTES, keys=keys, rows=keys + again)
    with tempfile.TemporaryDirectory() as name, closing(sqlite3.connect(Path(name) / "tally.db", timeout=60)) as db:
        db.execute("CREATE TABLE tally (seen BIGINT PRIMARY KEY, keys BIGINT, bytes BIGINT)")
        began = time.monotonic()
        job = start(engine, Path(name), script)
        while not db.execute("SELECT 1 FROM tally WHERE seen = 2").fetchall() and job.poll() is None:
            time.sleep(0.5)
        job.kill()
        before_kill = peak_mb(job, -signal.SIGKILL)
        after_kill = peak_mb(start(engine, Path(name), script), 0)
        correct = db.execute("SELECT * FROM tally ORDER BY seen").fetchall() == [
            (seen, count, count * PAYLOAD_BYTES) for seen, count in ((1, keys - again), (2, again))]
    print(f"{keys * PAYLOAD_BYTES / 1e9:g} GB on RocksDB: {'correct' if correct else 'WRONG'}; peak {before_kill:.0f} MB "
          f"until the kill, {after_kill:.0f} MB after it; {time.monotonic() - began:.0f} s")
    return correct and max(before_kill, after_kill) < ROCKSDB_LIMIT_MB


def stays_flat(engine: Path, name: str) -> bool:
    peaks = []
    for rows in (FLAT_ROWS, 10 * FLAT_ROWS):
        with tempfile.TemporaryDirectory() as folder:
            script = EVENTS.format(rate=FLAT_RATE, rows=rows) + FLAT_JOBS[name]
            peaks.append(peak_mb(start(engine, Path(folder), script), 0))
    print(f"{name}: peak {peaks[0]:.0f} MB over {FLAT_ROWS:,} keys, {peaks[1]:.0f} MB over ten times as many")
    return peaks[1] <= peaks[0] * FLAT_GROWTH


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench state", description=__doc__)
    parser.add_argument("--engine", type=Path, default="build/millrace")
    parser.add_argument("--gigabytes", type=float, default=5, help="of state on RocksDB (default %(default)s)")
    parser.add_argument("--only", choices=["rocksdb", "flat"])
    arguments = parser.parse_args()
    engine = arguments.engine.resolve()
    held = []
    if arguments.only != "rocksdb":
        held += [stays_flat(engine, name) for name in FLAT_JOBS]
    if arguments.only != "flat":
        held.append(large_state(engine, int(arguments.gigabytes * 1e9 / PAYLOAD_BYTES)))
    return int(not all(held))


if __name__ == "__main__":
    sys.exit(main())
