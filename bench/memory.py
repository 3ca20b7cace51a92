"""Measures the peak memory of the CDC source: with a long table, a huge transaction, and many tables."""
import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from main_job import own_world
from scenario_process import Process
from scenario_servers import HOST, PASSWORD
from scenario_world import Settings, World, items, table_ddl

PATIENCE_S = 3600
ROWS_PER_INSERT = 100_000
NOTE_LENGTH = 37


def fill(world: World, rows: int) -> None:
    for first in range(1, rows + 1, ROWS_PER_INSERT):
        numbers = f"seq_{first}_to_{min(first + ROWS_PER_INSERT - 1, rows)}"
        world.source.run(f"INSERT INTO items SELECT seq, seq % 7, seq, CONCAT('note ', MD5(seq)) FROM {numbers}")


def count_rows(world: World) -> Process:
    """Every column is read, and the last line that it prints has the count."""
    sink = table_ddl("totals", "n BIGINT, total BIGINT", {"connector": "print"})
    query = "INSERT INTO totals SELECT COUNT(*), SUM(id + grp + qty + CHAR_LENGTH(note)) FROM src"
    script = world.write("job.sql", f"{world.cdc(items())};\n{sink};\n{query};\n")
    return world.spawn("run", "--checkpoint-dir", "checkpoints", script)


def await_streaming(world: World, job: Process) -> None:
    world.wait("the job did not begin streaming", lambda: job.says("streaming from"))


def await_count(world: World, job: Process, rows: int) -> None:
    totals = f"[{rows}, {sum(2 * n + n % 7 + NOTE_LENGTH for n in range(1, rows + 1))}]\n"
    world.wait("the job did not count every row", lambda: job.stdout().endswith(totals))


def long_table(world: World, rows: int) -> Process:
    world.source.create_items()
    world.source.run("SET sql_log_bin = 0")
    fill(world, rows)
    job = count_rows(world)
    await_streaming(world, job)
    await_count(world, job, rows)
    return job


def huge_transaction(world: World, rows: int) -> Process:
    world.source.create_items()
    job = count_rows(world)
    await_streaming(world, job)
    world.source.run("BEGIN")
    fill(world, rows)
    world.source.run("COMMIT")
    await_count(world, job, rows)
    return job


def many_tables(world: World, count: int) -> Process:
    """Each is read by the snapshot, and then altered and changed."""
    tables = [f"t{n}" for n in range(count)]
    for table in tables:
        world.source.create_items(100, table=table)
    script = world.write("job.yaml", f"""
source: {{type: mysql, hostname: {HOST}, port: {world.server.port}, username: reader, password: {PASSWORD},
         tables: shop.\\.*, server-time-zone: UTC}}
sink: {{type: postgres, hostname: {HOST}, port: {world.postgres_server.port}, dbname: mart, username: writer,
       password: {PASSWORD}}}
""")
    job = world.spawn("run", "--checkpoint-dir", "checkpoints", script)
    await_streaming(world, job)
    for table in tables:
        world.source.run(f"ALTER TABLE {table} ADD extra INT; UPDATE {table} SET extra = id; DELETE FROM {table} LIMIT 1")
    for table in reversed(tables):
        world.expect_copy(world.postgres, f"SELECT * FROM shop.{table}")
    return job


WORKLOADS: dict[str, tuple[Callable[[World, int], Process], int, int]] = {  # With a size, and a limit in MB.
    "table": (long_table, 20_000_000, 150),
    "transaction": (huge_transaction, 5_000_000, 150),
    "tables": (many_tables, 1000, 200),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench memory", description=__doc__)
    parser.add_argument("--engine", type=Path, default="build/millrace")
    parser.add_argument("--only", choices=WORKLOADS)
    parser.add_argument("--scale", type=float, default=1, help="a factor for each size (default %(default)s)")
    arguments = parser.parse_args()

    exceeded = False
    for name in [arguments.only] if arguments.only else WORKLOADS:
        workload, size, limit_mb = WORKLOADS[name]
        size = int(size * arguments.scale)
        with own_world(arguments.engine) as world:
            world.settings = Settings(world.settings.engine, PATIENCE_S)
            job = workload(world, size)
            peak_mb = job.memory_mb("VmHWM")
            threads = len(list(Path(f"/proc/{job.pid}/task").iterdir()))
            connections = sum(row[1] == "reader" for row in world.server.admin("SHOW PROCESSLIST"))
        print(f"{name} of {size:,}: peak {peak_mb:.1f} MB (limit {limit_mb}); "
              f"at the end {threads} threads and {connections} connection to the source", flush=True)
        exceeded |= peak_mb > limit_mb
    return int(exceeded)


if __name__ == "__main__":
    sys.exit(main())
