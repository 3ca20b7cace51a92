"""Shows sql-examples/enrich-orders.sql following live changes, on servers that it starts and removes."""
import signal
import sys
from pathlib import Path

import main_job
from scenario_process import Process
from scenario_servers import Failure
from scenario_world import World

LIVE_CHANGES = (
    "INSERT INTO orders VALUES (4, 2, 'NEW', 31.00, '2025-03-05 07:55:31')",
    "UPDATE orders SET status = 'SHIPPED', customer_id = 1 WHERE id = 2",
)
CHANGE_WHILE_DOWN = "DELETE FROM orders WHERE id = 3"
SHOW_TARGET = "SELECT id, status, amount, customer, city FROM enriched_orders ORDER BY id"


def start(world: World) -> Process:
    print(f"\n$ millrace run sql-examples/{main_job.PATH.name} --checkpoint-dir checkpoints --var ...")
    job = main_job.start(world)
    world.wait("the job did not begin streaming", lambda: job.says("streaming from"))
    print(job.stderr(), end="")
    return job


def change_source(world: World, statement: str) -> None:
    print(f"\nmariadb> {statement};")
    world.source.run(statement)


def show_target(world: World) -> None:
    main_job.expect_join(world)
    print(f"postgres> {SHOW_TARGET};")
    for order, status, amount, customer, city in world.postgres.rows(SHOW_TARGET):
        print(f"  {order}  {status:8} {amount:>6}  {customer:15} {city}")


def demonstrate(world: World) -> None:
    print("Starting MariaDB and PostgreSQL in a temporary folder...")
    main_job.create_tables(world)
    job = start(world)
    show_target(world)
    for statement in LIVE_CHANGES:
        change_source(world, statement)
        show_target(world)

    print("\nThe job is killed with SIGKILL, and misses a change.")
    job.terminate(signal.SIGKILL)
    change_source(world, CHANGE_WHILE_DOWN)
    job = start(world)
    show_target(world)
    if (outcome := job.terminate()).status != 0:
        raise Failure(f"exit status {outcome.status}: {outcome.err}")
    print("\nThe target equals the join in the source. Stopped the job; removing the servers.")


def main() -> None:
    try:
        with main_job.own_world(Path(sys.argv[1])) as world:
            demonstrate(world)
    except Failure as failure:
        sys.exit(f"demo: {failure}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    main()
