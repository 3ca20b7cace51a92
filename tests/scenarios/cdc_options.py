"""The CDC source's options, each by what it changes."""
import time

from scenario_world import APPEND_ONLY, CHUNK_SIZE, RATE_LIMIT, SELECT, World, also_on_mysql, items, keyed

BOUNDED = {"scan.bounded.mode": "latest-offset"}
OFFSET = "scan.startup.specific-offset."


def from_here(w: World) -> dict[str, object]:
    file, offset = w.server.position()
    return {"scan.startup.mode": "specific-offset", OFFSET + "file": file, OFFSET + "pos": offset}


@also_on_mysql
def scenario_bounded_modes_end_on_an_idle_server(w: World) -> None:
    w.source.create_items(30)
    w.source.run("FLUSH BINARY LOGS; DELETE FROM items WHERE id = 1")
    for _ in range(2):
        for mode in ("initial", "earliest-offset", "snapshot"):
            w.expect(w.run(w.cdc(options={**BOUNDED, "scan.startup.mode": mode, "heartbeat.interval": "0s"}), SELECT))
        w.expect(w.run(w.cdc(options={**BOUNDED, "scan.startup.mode": "latest-offset"}), SELECT), [])
        w.expect(w.run(w.cdc(options={**BOUNDED, **from_here(w)}), SELECT), [])
        w.source.run("FLUSH BINARY LOGS")


@also_on_mysql
def scenario_start_after_a_gtid_set(w: World) -> None:
    w.only_on("mariadb", "mysql84", "mysql9")
    w.source.create_items(5)
    [(gtids,)] = w.source.rows("SELECT @@global." + ("gtid_binlog_pos" if w.flavour == "mariadb" else "gtid_executed"))
    start = {"scan.startup.mode": "specific-offset", OFFSET + "gtid-set": gtids}
    w.expect(w.run(w.cdc(options={**start, **BOUNDED}), SELECT), [])
    w.source.add_items([100])
    job = w.start(w.cdc(options=start), SELECT)
    w.expect(job, "SELECT * FROM items WHERE id >= 100")
    job.stop()
    w.source.add_items([101])
    w.expect(job.restart(), "SELECT * FROM items WHERE id >= 100")


def scenario_skipped_rows_and_events(w: World) -> None:
    w.source.create_items()
    start = {**from_here(w), **BOUNDED}
    w.source.add_items([1, 2, 3])
    events = w.source.rows(f"SHOW BINLOG EVENTS IN '{start[OFFSET + 'file']}' FROM {start[OFFSET + 'pos']}")
    w.source.add_items([4, 5])
    w.expect(w.run(w.cdc(options={**start, OFFSET + "skip-rows": 2}), SELECT), "SELECT * FROM items WHERE id > 2")
    w.expect(w.run(w.cdc(options={**start, OFFSET + "skip-events": len(events)}), SELECT),
             "SELECT * FROM items WHERE id > 3")


def scenario_debezium_snapshot_mode(w: World) -> None:
    w.source.create_items(5)
    w.expect(w.run(w.cdc(options={"debezium.snapshot.mode": "schema_only", **BOUNDED}), SELECT), [])
    w.expect(w.run(w.cdc(options={"debezium.snapshot.mode": "initial_only"}), SELECT))


@also_on_mysql
def scenario_append_only_with_metadata(w: World) -> None:
    w.source.create_items(1)
    columns = ("id INT, kind STRING METADATA FROM 'row_kind' VIRTUAL, query_log STRING METADATA VIRTUAL, "
               "op_ts TIMESTAMP_LTZ(3) METADATA VIRTUAL")
    job = w.start(w.cdc(keyed(columns), APPEND_ONLY), SELECT).streaming()
    if w.flavour != "mariadb":
        w.source.run("SET binlog_rows_query_log_events = ON")
    update, delete, time_set = "UPDATE items SET qty = 9", "DELETE FROM items", "2030-01-01 00:00:00.000"
    for statement in ("SET timestamp = 1893456000", update, delete):
        w.source.run(statement)
    w.expect_changes(job, [("+I", 1, "+I", None, "1970-01-01 00:00:00.000"), ("+I", 1, "-U", update, time_set),
                           ("+I", 1, "+U", update, time_set), ("+I", 1, "-D", delete, time_set)])


def scenario_skipped_operations(w: World) -> None:
    w.source.create_items(1)
    job = w.start(w.cdc(keyed("id INT"), {"debezium.skipped.operations": "u, d"}), SELECT).streaming()
    w.source.run("UPDATE items SET qty = 9; DELETE FROM items")
    w.source.add_items([2])
    w.expect_changes(job, [("+I", 1), ("+I", 2)])


def scenario_binary_as_text(w: World) -> None:
    w.source.run("CREATE TABLE t (id INT PRIMARY KEY, b BLOB); INSERT INTO t VALUES (1, 'hi?')")
    for mode, spelled in (("bytes", "hi?"), ("hex", "68693f"), ("base64", "aGk/")):
        table = w.cdc(keyed("id INT, b STRING"), {"debezium.binary.handling.mode": mode, **BOUNDED}, "t")
        w.expect(w.run(table, SELECT), [(1, spelled)])


def scenario_bad_events_can_be_skipped(w: World) -> None:
    w.source.create_items()
    start = {**from_here(w), **BOUNDED}
    w.source.run("INSERT INTO items VALUES (1, 0, 1000, ''); INSERT INTO items VALUES (2, 0, 5, '')")
    lenient = {"debezium.event.deserialization.failure.handling.mode": "warn"}
    job = w.run(w.cdc(keyed("id INT, qty TINYINT"), {**start, **lenient}), SELECT)
    assert "skipping its event" in job.stderr()
    w.expect(job, [(2, 5)])


def scenario_rows_of_an_unknown_shape_can_be_skipped(w: World) -> None:
    w.source.create_items()
    start = {**from_here(w), **BOUNDED}
    w.source.add_items([1])
    w.source.run("SET sql_log_bin = 0; ALTER TABLE items ADD extra INT; SET sql_log_bin = 1")
    w.source.run("INSERT INTO items VALUES (2, 0, 5, '', 0)")
    w.start(w.cdc(options=start), SELECT).exits(1, saying="4 columns in the log")
    job = w.run(w.cdc(options={**start, "debezium.inconsistent.schema.handling.mode": "skip"}), SELECT)
    w.expect(job, [(2, 0, 5, "")])


def scenario_snapshot_in_one_query_needs_no_key(w: World) -> None:
    w.source.create_items(50, key=None)
    job = w.start(w.cdc(items(key=None), {"scan.incremental.snapshot.enabled": "false"}), SELECT).streaming()
    w.source.run("DELETE FROM items WHERE grp = 1")
    w.expect(job)


def scenario_newly_added_table(w: World) -> None:
    w.source.create_items(20, table="old")
    w.source.create_items(range(100, 130), table="new")
    job = w.start(w.cdc(options={"scan.newly-added-table.enabled": "true"}, table="old"), SELECT).streaming().stop()
    w.source.run("UPDATE old SET qty = -qty; UPDATE new SET qty = -qty")
    job.script.write_text(job.script.read_text().replace("'old'", "'old|new'"))
    job.restart().streaming()
    w.source.run("DELETE FROM new WHERE grp = 1")
    w.expect(job, "SELECT * FROM old UNION ALL SELECT * FROM new")


def scenario_rate_limit(w: World) -> None:
    w.source.create_items(300)
    began = time.monotonic()
    w.expect(w.run(w.cdc(options={RATE_LIMIT: 300, **BOUNDED}), SELECT))
    assert time.monotonic() - began > 0.8


@also_on_mysql
def scenario_two_sources_in_one_job(w: World) -> None:
    w.source.create_items(200)
    w.source.create_items(range(1000, 1200), table="more")
    ids = {"server-id": "71-72", CHUNK_SIZE: 20}
    second = w.cdc(options=ids, table="more").replace("TABLE src", "TABLE other")
    with w.churn(250), w.churn(range(1000, 1250), "more"):
        job = w.start(w.cdc(options=ids), second, "SELECT * FROM src UNION ALL SELECT * FROM other")
        w.wait("a source is not streaming", lambda: job.stderr().count("streaming from") == 2)
        job.stop().restart().streaming()
    w.expect(job, "SELECT * FROM items UNION ALL SELECT * FROM more")


def scenario_two_sources_with_one_server_id(w: World) -> None:
    w.source.create_items(3)
    table = w.cdc(options={"server-id": 71})
    job = w.start(table, table.replace("TABLE src", "TABLE other"), "SELECT * FROM src UNION ALL SELECT * FROM other")
    job.exits(1, saying="Give a range")
