"""Runs the main job, sql-examples/enrich-orders.sql, on Flink CDC and on the engine, and compares their cost.

Both get the same file, with the lookup cache and the batched writes that Flink's JDBC connector advises, and the same
throw-away MariaDB and PostgreSQL servers. A cost counts only once the target equals the join run in the source.

  start-up  three orders
  snapshot  the orders that are there at the start
  catch-up  a binary log of as many inserts, updates and deletes, in transactions of 20 rows
  latency   from a commit in MariaDB to that of its row in PostgreSQL, at 1,000 a second, flushing every millisecond
"""
import argparse
import os
import signal
import statistics
import string
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import main_job
from bids import Cost
from flink_cluster import connector_jars
from scenario_process import Process
from scenario_servers import HOST, PASSWORD, ROOT
from scenario_world import Options, World

CUSTOMERS = 100_000
FIRST_ID = 4  # After those of the example.
LAST_ID = 10**9  # Of the order that is written last.
BLOCK = 20
CHANGES_PER_SECOND = 1000
WARM_UP_S = 30
MEASURED_S = 30
TIMEOUT_S = 600
JAVA_OPTS = "-XX:+UseParallelGC -Xmx1g"

SETTINGS = """
SET 'pipeline.object-reuse' = 'true';
SET 'execution.checkpointing.interval' = '1s';
SET 'execution.checkpointing.dir' = 'file://${folder}/checkpoints';
SET 'table.exec.sink.upsert-materialize' = 'NONE';
"""
CACHE = {"lookup.cache": "PARTIAL", "lookup.partial-cache.max-rows": CUSTOMERS,
         "lookup.partial-cache.expire-after-write": "10 min"}


class Contestant:
    def __init__(self, world: World, name: str, command: list[object], environment: dict[str, str]) -> None:
        self.world, self.name, self._command, self._environment = world, name, command, environment

    def _script(self, folder: Path, source: Options, flush_interval: str) -> str:
        text = main_job.with_options({
            "orders": {"server-time-zone": "UTC", **source},
            "customers": CACHE,
            "enriched_orders": {"sink.buffer-flush.max-rows": 5000, "sink.buffer-flush.interval": flush_interval},
        }).replace("/mart'", "/mart?reWriteBatchedInserts=true'")
        return string.Template(SETTINGS + text).substitute(
            folder=folder, mysql_host=HOST, mysql_port=self.world.server.port, mysql_password=PASSWORD,
            postgres_host=HOST, postgres_port=self.world.postgres_server.port, postgres_password=PASSWORD)

    @contextmanager
    def running(self, title: str, source: Options, flush_interval: str = "1s") -> Iterator[Process]:
        folder = self.world.folder / f"{self.name}-{title}"
        script = self.world.write(f"{folder.name}/job.sql", self._script(folder, source, flush_interval))
        job = Process([*self._command, script], folder / "job", "", self._environment, TIMEOUT_S)
        try:
            yield job
        finally:
            job.terminate(signal.SIGKILL)

    def await_target(self, job: Process, question: str) -> None:
        deadline = time.monotonic() + TIMEOUT_S
        while not self.world.postgres.rows(question)[0][0]:
            if not job.running() or time.monotonic() > deadline:
                sys.exit(f"{self.name} did not fill the target\n{job.stderr()[-2000:]}")
            time.sleep(0.05)

    def cost(self, title: str, source: Options, last_id: int) -> Cost:
        """Runs the job until the last order has arrived and the target is whole."""
        orders = self.world.source.rows("SELECT COUNT(*) FROM orders")[0][0]
        began = time.monotonic()
        with self.running(title, source) as job:
            self.await_target(job, f"SELECT COUNT(*) FROM enriched_orders WHERE id = {last_id}")
            self.await_target(job, f"SELECT COUNT(*) = {orders} FROM enriched_orders")
            cost = Cost(job.cpu_seconds(), time.monotonic() - began, job.memory_mb("VmHWM"))
        main_job.expect_join(self.world)
        return cost

    def delays_ms(self, first_id: int, poll_ms: int) -> list[float]:
        world = self.world
        ids = range(first_id, first_id + (WARM_UP_S + MEASURED_S) * CHANGES_PER_SECOND)
        committed = {}
        with self.running("latency", {**from_here(world), "debezium.poll.interval.ms": poll_ms}, "1ms") as job:
            add_order(world, ids[0] - 1)
            self.await_target(job, f"SELECT COUNT(*) FROM enriched_orders WHERE id = {ids[0] - 1}")
            began = time.monotonic()
            for n, order in enumerate(ids):
                time.sleep(max(0, began + n / CHANGES_PER_SECOND - time.monotonic()))
                committed[order] = time.time()
                add_order(world, order)
            self.await_target(job, f"SELECT COUNT(*) = {len(ids)} FROM enriched_orders WHERE id >= {ids[0]}")
        arrivals = world.postgres.rows(f"""SELECT id, pg_xact_commit_timestamp(xmin) FROM enriched_orders
                                           WHERE id >= {ids[WARM_UP_S * CHANGES_PER_SECOND]}""")
        return [(arrived.timestamp() - committed[order]) * 1000 for order, arrived in arrivals]


def from_here(world: World) -> Options:
    file, position = world.server.position()
    return {"scan.startup.mode": "specific-offset", "scan.startup.specific-offset.file": file,
            "scan.startup.specific-offset.pos": position}


def add_order(world: World, order: int) -> None:
    world.source.run(f"INSERT INTO orders VALUES ({order}, {order * 7919 % CUSTOMERS}, 'NEW', 9.5, NOW(3))")


def orders_query(ids: str) -> str:
    return f"""SELECT seq, CRC32(seq) % {CUSTOMERS}, 'NEW', seq % 9973 / 100,
               TIMESTAMP '2025-01-01 00:00:00' + INTERVAL seq * 1237 DIV 1000 SECOND FROM {ids}"""


def empty_target(world: World) -> None:
    world.postgres.run("TRUNCATE enriched_orders")
    world.postgres_server.admin("CHECKPOINT")


def fill_source(world: World, rows: int) -> None:
    world.source.run(f"""INSERT INTO customers SELECT seq, CONCAT('Customer ', MD5(seq)), CONCAT('City ', seq % 997)
                         FROM seq_{FIRST_ID}_to_{CUSTOMERS};
                         INSERT INTO orders {orders_query(f'seq_{FIRST_ID}_to_{rows}')}""")


def write_log(world: World, rows: int) -> Options:
    """Empties the orders, and returns where their new history begins: of 40 changes, 20 insert and 16 update."""
    world.source.run("TRUNCATE orders")
    start = from_here(world)
    block = f"BETWEEN i * {BLOCK} + 1 AND (i + 1) * {BLOCK}"
    blocks = range(rows // BLOCK // 2)
    for first in blocks[::1000]:
        world.source.run(f"""FOR i IN {first}..{min(first + 999, blocks[-1])} DO
            INSERT INTO orders {orders_query(f'seq_1_to_{rows}')} WHERE seq {block};
            UPDATE orders SET status = 'PAID' WHERE id {block} AND id % 5;
            DELETE FROM orders WHERE id {block} AND id % 5 = 0; END FOR""")
    add_order(world, LAST_ID)
    return start


def compare(contestants: list[Contestant], title: str, source: Options, last_id: int,
            start_up: Cost | None) -> Cost:
    """Prints a line of the table, and returns Flink's cost."""
    costs = []
    for contestant in contestants:
        empty_target(contestant.world)
        costs.append(contestant.cost(title, source, last_id))
    flink, engine = costs
    net = flink.cpu - (start_up.cpu if start_up else 0)
    cells = "".join(f" |{cost.cpu:8.2f}{cost.wall:8.2f}{cost.rss_mb:8.0f}" for cost in costs)
    print(f"{title:9}{cells} |{net / max(engine.cpu, 0.01):8.1f}{flink.rss_mb / engine.rss_mb:8.1f}", flush=True)
    return flink


def compare_latency(contestants: list[Contestant], poll_ms: int) -> None:
    worst = []
    for n, contestant in enumerate(contestants, 2):
        empty_target(contestant.world)
        percentiles = statistics.quantiles(contestant.delays_ms(n * LAST_ID, poll_ms), n=100)
        print(f"latency of {contestant.name}: median {percentiles[49]:.1f} ms, 99th percentile {percentiles[98]:.1f} ms")
        worst.append(percentiles[98])
    print(f"ratio of the 99th percentiles: {worst[0] / worst[-1]:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench cdc", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--engine", type=Path, default="build/millrace")
    parser.add_argument("--rows", type=int, default=1_000_000, help="orders, and changes (default %(default)s)")
    parser.add_argument("--only", choices=["cost", "latency"])
    parser.add_argument("--poll-ms", type=int, default=1,
                        help="how often Flink CDC looks for changes (default %(default)s; its own is 500)")
    arguments = parser.parse_args()
    java = {"FLINK_EXTRA_JARS": connector_jars(), "FLINK_JAVA_OPTS": os.environ.get("FLINK_JAVA_OPTS", JAVA_OPTS)}

    with main_job.own_world(arguments.engine) as world:
        contestants = [Contestant(world, "flink", [ROOT / "tools/flink-sql"], java),
                       Contestant(world, "engine", [world.settings.engine, "run"], {})]
        world.postgres_server.admit_java()
        main_job.create_tables(world)
        print(f"{arguments.rows:,} rows; load {os.getloadavg()[0]:.1f}; JVM flags: {java['FLINK_JAVA_OPTS']}")
        if arguments.only == "latency":
            fill_source(world, FIRST_ID)
        else:
            print(f"{'':9} | {'flink':23} | {'engine':23} | flink / engine")
            print(f"{'':9}{' |   cpu s  wall s  rss MB' * 2} | net cpu     rss")
            start_up = compare(contestants, "start-up", {}, FIRST_ID - 1, None)
            fill_source(world, arguments.rows)
            compare(contestants, "snapshot", {}, arguments.rows, start_up)
            compare(contestants, "catch-up", write_log(world, arguments.rows), LAST_ID, start_up)
        if arguments.only != "cost":
            compare_latency(contestants, arguments.poll_ms)


if __name__ == "__main__":
    main()
