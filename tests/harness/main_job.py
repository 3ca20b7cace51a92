"""sql-examples/enrich-orders.sql on throw-away servers, for its tests, its demo and its benchmark."""
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from scenario_process import Process
from scenario_servers import ROOT, Servers
from scenario_world import Settings, World

PATH = ROOT / "sql-examples/enrich-orders.sql"
TARGET = "SELECT * FROM enriched_orders"
JOIN = """SELECT o.id, o.status, o.amount, o.ordered_at, c.name, c.city
          FROM orders o LEFT JOIN customers c ON c.id = o.customer_id"""
TIMEOUT_S = 60


@contextmanager
def own_world(engine: Path) -> Iterator[World]:
    settings = Settings(engine.absolute(), TIMEOUT_S)
    with Servers() as servers, closing(World(servers, settings, servers.folder)) as world:
        yield world


def create_tables(world: World) -> None:
    world.source.run((PATH.with_suffix("") / "mysql.sql").read_text())
    world.postgres.run((PATH.with_suffix("") / "postgresql.sql").read_text())


def add_orders(world: World, first: int, last: int) -> None:
    """One in five has a customer that does not exist. Needs MariaDB."""
    world.source.run(f"""INSERT INTO orders SELECT seq, seq % 5, 'NEW', seq % 9973 / 100,
                         TIMESTAMP '2025-01-01 00:00:00' + INTERVAL seq * 1237 DIV 1000 SECOND
                         FROM seq_{first}_to_{last}""")


def start(world: World, *flags: object) -> Process:
    """Later flags override the variables."""
    variables = world.server_variables("mysql", "postgres")
    return world.spawn("run", PATH, "--checkpoint-dir", "checkpoints", *variables, *flags)


def expect_join(world: World) -> None:
    world.expect(world.postgres.query(TARGET), JOIN)
