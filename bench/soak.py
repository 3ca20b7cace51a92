"""Runs the main job, a pipeline and a windowed query under a writer, and watches their memory, threads and descriptors.

Every half minute their connections are cut and a column is added or dropped; their metrics are read every second.
Exit status: 1 if any figure's peak in the last third is above that in the first, memory by over a tenth.
"""
import argparse
import sys
import time
from pathlib import Path
from typing import NamedTuple

import main_job
import pipeline_jobs
from scenario_process import Process
from scenario_world import EXACTLY_ONCE, World, table_ddl
from status_client import Status

ROWS = 20_000
DISTURBANCE_S = 30
MEMORY_GROWTH = 1.1
WINDOWS = """INSERT INTO sink SELECT MOD(id, 5000), COUNT(DISTINCT MOD(id, 7))
             FROM HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '20' SECOND)
             GROUP BY MOD(id, 5000), window_start, window_end"""


class Usage(NamedTuple):
    memory_mb: float
    threads: float
    descriptors: float


def usage_of(job: Process) -> Usage:
    threads, descriptors = (len(list(Path(f"/proc/{job.pid}/{kind}").iterdir())) for kind in ("task", "fd"))
    return Usage(job.memory_mb(), threads, descriptors)


def start_jobs(world: World) -> dict[str, Process]:
    main_job.create_tables(world)
    main_job.add_orders(world, 4, ROWS)
    world.source.create_items(ROWS)
    sink = {**pipeline_jobs.target(world, "postgres").options, **EXACTLY_ONCE}
    pipeline = pipeline_jobs.job_file(world, sink, {"tables": "shop.items"}, {"schema.change.behavior": "evolve"})
    events = table_ddl("events", "id BIGINT, ts AS PROCTIME()", {"connector": "datagen", "rows-per-second": 5000})
    windows = f"{events}; {table_ddl('sink', 'id BIGINT, n BIGINT', {'connector': 'blackhole'})}; {WINDOWS};"
    jobs = {"main job": main_job.start(world, "--http", 0)}
    for name, file, text in (("pipeline", "job.yaml", pipeline), ("windows", "job.sql", windows)):
        jobs[name] = world.spawn("run", world.write(file, text), "--checkpoint-dir", name, "--http", 0)
    return jobs


def disturb(world: World, count: int) -> None:
    world.server.disconnect("reader")
    world.postgres_server.disconnect()
    world.source.run("ALTER TABLE items DROP extra" if count % 2 else "ALTER TABLE items ADD extra INT")


def watch(world: World, jobs: dict[str, Process], seconds: int) -> dict[str, list[Usage]]:
    pages = [Status(world, job.stderr) for job in jobs.values()]
    samples: dict[str, list[Usage]] = {name: [] for name in jobs}
    with main_job.changing_orders(world, ROWS, gap_s=0.01), world.churn(ROWS, gap_s=0.01):
        for second in range(1, seconds + 1):
            time.sleep(1)
            for (name, job), page in zip(jobs.items(), pages):
                page.request("metrics")
                samples[name].append(usage_of(job))
            if second % DISTURBANCE_S == 0:
                disturb(world, second // DISTURBANCE_S - 1)
    main_job.expect_join(world)
    world.expect_copy(world.postgres, "SELECT * FROM shop.items")
    return samples


def peaks(samples: list[Usage]) -> Usage:
    return Usage(*(max(sample[field] for sample in samples) for field in range(len(Usage._fields))))


def is_flat(name: str, samples: list[Usage]) -> bool:
    third = len(samples) // 3
    early, late = peaks(samples[:third]), peaks(samples[-third:])
    print(f"{name}: " + "; ".join(f"{field} {then:.0f} to {now:.0f}" for field, then, now in zip(Usage._fields, early, late)))
    return (late.memory_mb <= early.memory_mb * MEMORY_GROWTH and late.threads <= early.threads
            and late.descriptors <= early.descriptors)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench soak", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--engine", type=Path, default="build/millrace")
    parser.add_argument("--minutes", type=float, default=30, help="(default %(default)s)")
    arguments = parser.parse_args()
    with main_job.own_world(arguments.engine) as world:
        samples = watch(world, start_jobs(world), int(arguments.minutes * 60))
    growing = [name for name, own in samples.items() if not is_flat(name, own)]
    return int(bool(growing))


if __name__ == "__main__":
    sys.exit(main())
