"""Measures the CPU and memory of sql-examples/enrich-orders.sql once it has caught up and nothing changes."""
import argparse
import time
from pathlib import Path

import main_job

FIRST_ORDER = 4  # After those of the example.
SETTLE_S = 3


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench idle", description=__doc__)
    parser.add_argument("--engine", type=Path, default="build/millrace")
    parser.add_argument("--rows", type=int, default=100_000, help="orders in the snapshot (default %(default)s)")
    parser.add_argument("--seconds", type=float, default=30, help="how long to watch (default %(default)s)")
    arguments = parser.parse_args()

    with main_job.own_world(arguments.engine) as world:
        main_job.create_tables(world)
        main_job.add_orders(world, FIRST_ORDER, max(arguments.rows, FIRST_ORDER))
        job = main_job.start(world)
        world.wait("the job did not begin streaming", lambda: job.says("streaming from"))
        main_job.expect_join(world)
        time.sleep(SETTLE_S)
        before = job.cpu_seconds()
        time.sleep(arguments.seconds)
        used = job.cpu_seconds() - before
        print(f"idle for {arguments.seconds:g} s after a snapshot of {arguments.rows:,} orders")
        print(f"CPU {used * 1000:.1f} ms, or {used / arguments.seconds:.3%} of a core")
        print(f"RSS {job.memory_mb():.1f} MB; at its peak {job.memory_mb('VmHWM'):.1f} MB")


if __name__ == "__main__":
    main()
