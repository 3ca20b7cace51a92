"""What a pipeline holds does not grow with its tables. PIPELINE_TABLES=1000 is the full size."""
import os
import re
from pathlib import Path

from pipeline_jobs import TO_MART, job_file, target
from scenario_world import World

TABLES = int(os.environ.get("PIPELINE_TABLES", "20"))
ROWS = int(os.environ.get("PIPELINE_ROWS", "20"))
MAX_MEGABYTES = 200


def copy(w: World) -> dict[str, int]:
    """Copies the tables, changes each, and returns the most that the job used meanwhile."""
    names = [f"t{n}" for n in range(TABLES)]
    for name in names:
        w.source.create_items(ROWS, table=name)
    w.write("job.yaml", job_file(w, target(w, "postgres").options, None, {"parallelism": 2}, TO_MART))
    job = w.spawn("run", "--checkpoint-dir", "state", "job.yaml")
    peak: dict[str, int] = {}

    def measure() -> bool:
        status = dict(re.findall(r"(\w+):\s+(\d+)", Path(f"/proc/{job.pid}/status").read_text()))
        commands = [command for (command,) in w.server.admin("SELECT command FROM information_schema.processlist WHERE user = 'reader'")]
        used = {
            "megabytes": int(status["VmHWM"]) // 1024,
            "threads": int(status["Threads"]),
            "log connections": sum("Binlog Dump" in command for command in commands),
            "source connections": len(commands),
            "target connections": w.postgres.rows("""SELECT COUNT(*) FROM pg_stat_activity
                                                     WHERE usename = 'writer' AND pid <> pg_backend_pid()""")[0][0],
        }
        peak.update({key: max(value, peak.get(key, 0)) for key, value in used.items()})
        return True

    w.wait("the job did not begin streaming", lambda: job.says("") and measure() and job.says("streaming from"))
    for name in names:
        w.source.run(f"ALTER TABLE {name} ADD extra INT; UPDATE {name} SET extra = id; DELETE FROM {name} WHERE id = 1")
    for name in reversed(names):
        w.expect(lambda name=name: measure() and w.postgres.rows(f"SELECT * FROM mart.{name}"), f"SELECT * FROM {name}")
    w.expect_copy(w.postgres, "SELECT 1")
    assert job.terminate().status == 0
    return peak


def scenario_many_tables_share_threads_and_connections(w: World) -> None:
    many = copy(w)
    if "PIPELINE_TABLES" in os.environ:
        print(f"{TABLES} tables: {many}")
    assert many["log connections"] == 1 and many["target connections"] <= 3 and many["source connections"] <= 6, many
    assert many["threads"] <= 16, many
    is_sanitized = b"__asan_init" in w.settings.engine.read_bytes()
    assert is_sanitized or many["megabytes"] < MAX_MEGABYTES, many
