"""The CDC source's options, each by what it changes."""
import time

from scenario_world import APPEND_ONLY, CHUNK_KEY, CHUNK_SIZE, RATE_LIMIT, SELECT, World, also_on_mysql, items, keyed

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


def scenario_two_connections_with_one_server_id(w: World) -> None:
    w.source.create_items(3)
    slower = w.cdc(options={"server-id": 71, RATE_LIMIT: 1000}).replace("TABLE src", "TABLE other")
    job = w.start(w.cdc(options={"server-id": 71}), slower, "SELECT * FROM src UNION ALL SELECT * FROM other")
    job.exits(1, saying="Give a range")


@also_on_mysql
def scenario_gtid_holes(w: World) -> None:
    w.only_on("mysql84", "mysql9")
    w.source.create_items()
    for key in range(2, 7):  # Each has the GTID of its key.
        w.source.add_items([key])
    [(origin,)] = w.source.rows("SELECT @@server_uuid")
    tolerant = {"scan.binlog.tolerate.gtid-holes": "true"}

    def after(numbers: str, more: dict[str, object]) -> str:
        start = {"scan.startup.mode": "specific-offset", OFFSET + "gtid-set": f"{origin.upper()}:{numbers}"}
        return w.cdc(options={**start, **BOUNDED, **more})

    w.start(after("1-2:5", {}), SELECT).exits(1, saying=r"has a gap: \S+:3-4\s+hint.*tolerate.gtid-holes")
    job = w.run(after("1-2:5", tolerant), SELECT)
    assert "passing over gaps" in job.stderr()
    w.expect(job, "SELECT * FROM items WHERE id = 6")
    w.server.purge()
    w.source.run(f"SET gtid_next = '{origin}:20'; INSERT INTO items VALUES (20, 0, 0, ''); SET gtid_next = AUTOMATIC")
    w.start(after("1-3", {}), SELECT).exits(1, saying="purged")
    w.expect(w.run(after("1-3", tolerant), SELECT), "SELECT * FROM items WHERE id = 20")
    w.expect(w.run(after("1-6:20", {}), SELECT), [])  # The server's own gap leaves nothing out.


@also_on_mysql
def scenario_tagged_gtids_are_not_read_twice(w: World) -> None:
    w.only_on("mysql84", "mysql9")
    w.source.create_items()
    w.source.run("SET gtid_next = 'AUTOMATIC:early'; INSERT INTO items VALUES (0, 0, 0, '')")
    job = w.start(w.cdc(), SELECT).streaming()
    tags = ("AUTOMATIC:early", "AUTOMATIC", f"AUTOMATIC:{'z' * 32}", f"fedcba98-0000-7f80-ffff-0123456789ab:_a1:{2**62}")
    for key, tag in enumerate(tags, 1):
        w.source.run(f"SET gtid_next = '{tag}'; INSERT INTO items VALUES ({key}, 0, 0, ''); SET gtid_next = AUTOMATIC")
        w.expect(job)
    job.stop()
    w.source.run("FLUSH BINARY LOGS; UPDATE items SET qty = 1")
    w.expect(job.restart())


def scenario_shadow_tables_that_match_the_pattern(w: World) -> None:
    w.source.create_items(3)
    jobs = [w.start(w.cdc(options={"scan.parse.online.schema.changes.enabled": enabled, "server-id": 7 + n}, table=".*"),
                    SELECT).streaming() for n, enabled in enumerate(("true", "false"))]
    w.source.run("CREATE TABLE _items_new LIKE items; INSERT INTO _items_new SELECT * FROM items")
    w.source.add_items([100])
    w.expect(jobs[1], "SELECT * FROM items UNION ALL SELECT * FROM _items_new")
    w.expect(jobs[0])


def scenario_options_that_contradict(w: World) -> None:
    w.source.create_items(3)
    for options, saying in (
        ({"scan.startup.mode": "specific-offset", OFFSET + "pos": 4}, "needs the options"),
        ({"scan.startup.mode": "timestamp"}, "timestamp-millis"),
        ({OFFSET + "skip-rows": 1}, "needs 'scan.startup.mode' = 'specific-offset'"),
        ({"scan.startup.timestamp-millis": 1}, "needs 'scan.startup.mode' = 'timestamp'"),
        ({"scan.startup.mode": "specific-offset", OFFSET + "gtid-set": "abc:1"}, "not a set of GTIDs"),
        ({"scan.startup.mode": "latest-offset", "scan.newly-added-table.enabled": "true"}, "'initial'"),
        ({"server-id": "9-3"}, "server-id"),
        ({"debezium.binlog.buffer.size": 1}, "buffered whole"),
        ({"table-name": "items("}, "table-name"),
    ):
        w.start(w.cdc(options=options), SELECT).exits(2, saying=saying)
    w.start(w.cdc(options={CHUNK_KEY: "grp"}), SELECT).exits(1, saying="not in its primary key")
    w.start(w.cdc(options={"server-time-zone": "+08:00"}), SELECT).exits(1, saying="server-time-zone")
