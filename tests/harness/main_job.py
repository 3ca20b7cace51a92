"""sql-examples/enrich-orders.sql on throw-away servers, for its tests, its demo and its benchmark."""
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from scenario_process import Process
from scenario_servers import ROOT, Servers
from scenario_world import Options, Settings, World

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


def random_transactions(dice: random.Random, orders: int) -> Callable[[], str]:
    def change() -> str:
        # Half of the changes fall on a few orders, so that one order changes often.
        order, other = (dice.randint(1, dice.choice((50, orders + 1000))) for _ in range(2))
        return dice.choice([
            f"INSERT IGNORE INTO orders VALUES ({order}, {dice.randrange(5)}, 'NEW', 1.25, NOW(3))",
            f"UPDATE orders SET amount = amount + 1, status = 'PAID' WHERE id = {order}",
            f"UPDATE orders SET customer_id = NULLIF({dice.randrange(5)}, 0) WHERE id = {order}",
            f"UPDATE IGNORE orders SET id = {other} WHERE id = {order}",
            f"DELETE FROM orders WHERE id = {order}",
        ])

    def transaction() -> str:
        changes = "; ".join(change() for _ in range(dice.randint(1, 4)))
        return f"BEGIN; {changes}; {'ROLLBACK' if dice.random() < 0.1 else 'COMMIT'}"

    return transaction


def changing_orders(world: World, orders: int, gap_s: float) -> AbstractContextManager[None]:
    session, transaction = world.source.session(), random_transactions(random.Random(1), orders)
    return world.repeating(lambda: session.run(transaction()), gap_s)


def with_options(tables: Mapping[str, Options]) -> str:
    """The job, with more options for some of its tables."""
    text = PATH.read_text()
    for table, options in tables.items():
        added = "".join(f", '{key}' = '{value}'" for key, value in options.items())
        text = text.replace(f"= '{table}'\n", f"= '{table}'{added}\n")
    return text


def start(world: World, *flags: object) -> Process:
    """Later flags override the variables."""
    variables = world.server_variables("mysql", "postgres")
    return world.spawn("run", PATH, "--checkpoint-dir", "checkpoints", *variables, *flags)


def expect_join(world: World) -> None:
    world.expect(world.postgres.query(TARGET), JOIN)
