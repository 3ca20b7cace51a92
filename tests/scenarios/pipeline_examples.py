"""The jobs of sql-examples/pipelines, just as they are shipped."""
from scenario_servers import ROOT
from scenario_world import World

FOLDER = ROOT / "sql-examples/pipelines"
ORDERS = "SELECT * FROM shop.orders"
TABLES = "SELECT schemaname, tablename FROM pg_tables WHERE tableowner = 'writer'"


def run(w: World, name: str) -> None:
    w.source.run((FOLDER / "mysql.sql").read_text())
    flags = [*w.server_variables("mysql", "postgres"), "-D", "execution.checkpointing.interval=100ms"]
    w.launch("yaml", (FOLDER / f"{name}.yaml").read_text(), flags).streaming()
    w.source.run("UPDATE orders SET status = 'PAID', ordered_at = '2025-04-01' WHERE id = 2")


def scenario_one_table(w: World) -> None:
    run(w, "one-table")
    w.wait("there is no table", lambda: w.sqlite.rows("SELECT 1 FROM sqlite_schema WHERE name = 'shop_orders'"))
    w.expect(w.sqlite.query("SELECT id, status FROM shop_orders"), [(1, "PAID"), (2, "PAID")])


def scenario_whole_database(w: World) -> None:
    run(w, "whole-database")
    w.expect(w.postgres.query(TABLES), [("shop", "orders"), ("shop", "customers_1"), ("shop", "customers_2")])
    w.expect_copy(w.postgres, ORDERS)


def scenario_merged_shards(w: World) -> None:
    run(w, "merged-shards")
    w.expect(w.postgres.query("SELECT * FROM shop.customers"),
             [("customers_1", 1, "Corner Bakery", None), ("customers_2", 1, "Café du Moulin", "Lyon")])


def scenario_another_schema(w: World) -> None:
    run(w, "another-schema")
    w.expect(w.postgres.query("SELECT * FROM ods.shop_orders"), ORDERS)


def scenario_partitioned_target(w: World) -> None:
    run(w, "partitioned-target")
    w.expect(w.postgres.query("SELECT id, tableoid::regclass::text FROM shop.orders"),
             [(1, "shop.orders_202502"), (2, "shop.orders_202504")])


def scenario_evolve(w: World) -> None:
    run(w, "evolve")
    w.source.run("""ALTER TABLE orders DROP ordered_at, CHANGE status state TEXT, MODIFY amount DECIMAL(14, 3);
                    UPDATE orders SET amount = 12345678901.234 WHERE id = 1""")
    w.expect_copy(w.postgres, ORDERS)


def scenario_new_tables(w: World) -> None:
    run(w, "new-tables")
    w.source.create_items(3)
    w.expect_copy(w.postgres, "SELECT * FROM shop.items")
