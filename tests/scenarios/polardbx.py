"""The polardbx-cdc connector, against a stand-in in front of a real MySQL server. PolarDB-X itself is not tried."""
from contextlib import closing

from polardbx_stand_in import PolardbxStandIn
from scenario_world import APPEND_ONLY, CHUNK_SIZE, COPY, SELECT, World, also_on_mysql, items, keyed, table_ddl

OPTION = "polardbx.binlog."


def source(w: World, stand_in: PolardbxStandIn, options: dict[str, object], columns: str = items(),
           table: str = "items") -> str:
    return w.cdc(columns, {"connector": "polardbx-cdc", "port": stand_in.port, **options}, table)


@also_on_mysql
def scenario_snapshot_log_and_resume_without_gtids(w: World) -> None:
    w.only_on("mysql")
    w.source.create_items(200)
    with closing(PolardbxStandIn(w.server.port)) as stand_in:
        spelled = {"hosts": f"127.0.0.1:{stand_in.port}", "database": "shop", "collection": "items", CHUNK_SIZE: 20,
                   **dict.fromkeys(("hostname", "port", "database-name", "table-name"))}
        with w.churn(250, gap_s=0.01):
            job = w.start(source(w, stand_in, spelled), SELECT).streaming()
            w.source.run("ALTER TABLE items ADD extra INT FIRST; FLUSH BINARY LOGS")
            job.stop().restart().streaming()
            stand_in.disconnect()
        w.expect(job, "SELECT id, grp, qty, note FROM items")
        job.stop()
        assert not stand_in.sent("heartbeat_period")
        assert not stand_in.sent("BINLOG_DUMP_")
        gtids = {"scan.startup.mode": "specific-offset",
                 "scan.startup.specific-offset.gtid-set": w.source.rows("SELECT @@server_uuid")[0][0] + ":1"}
        w.start(source(w, stand_in, gtids), SELECT).exits(1, saying="GTIDs, and the server's log has none")


@also_on_mysql
def scenario_filters_on_the_server_or_in_the_job(w: World) -> None:
    w.only_on("mysql")
    for table in ("a", "B", "c"):
        w.source.run(f"CREATE TABLE {table} (id INT PRIMARY KEY)")
    file, offset = w.server.position()
    archiving = "DELETE FROM a WHERE id = 1 -- ARCHIVE"
    w.source.run("SET binlog_rows_query_log_events = ON; BEGIN")
    for statement in ("INSERT a SET id = 1", "INSERT B SET id = 2", "INSERT c SET id = 3", "COMMIT", archiving,
                      "INSERT a SET id = 4"):
        w.source.run(statement)
    a1, b2, c3, a4 = (("+I", n, f"INSERT {table} SET id = {n}") for n, table in enumerate("aBca", 1))
    archived = ("+I", 1, archiving)
    cases = [
        ({"include.tables": " shop.A , shop.b,"}, [a1, b2, archived, a4]),
        ({"include.tables": "shop.a", "exclude.tables": "shop.a, shop.b"}, [c3]),
        ({"ignore.archive-events.enabled": "true"}, [a1, b2, c3, a4]),
        ({"ignore.query-events.enabled": "true", "ignore.archive-events.enabled": "false"},
         [(op, n, None) for op, n, _ in (a1, b2, c3, archived, a4)]),
    ]
    span = {**APPEND_ONLY, "scan.startup.mode": "specific-offset", "scan.startup.specific-offset.file": file,
            "scan.startup.specific-offset.pos": offset, "scan.bounded.mode": "latest-offset"}
    for version in ("new", "flagging", "old"):
        for filters, changes in cases:
            with closing(PolardbxStandIn(w.server.port, version)) as stand_in:
                options = {**span, **{OPTION + key: value for key, value in filters.items()}}
                columns = keyed("id INT, query_log STRING METADATA VIRTUAL")
                job = w.run(source(w, stand_in, options, columns, "a|b|c"), SELECT)
            w.expect_changes(job, changes)
            assert (stand_in.withheld == 0) == ("too old to filter" in job.stderr()) == (version == "old")
            assert ("off from its changes" in job.stderr()) == ("include.tables" in filters)


def scenario_options_that_are_refused(w: World) -> None:
    valid = {"connector": "polardbx-cdc", "hostname": "127.0.0.1", "username": "u", "password": "p",
             "database-name": "shop", "table-name": "items"}
    for options, saying in (({"hosts": "127.0.0.1"}, '"hosts" and "hostname" cannot both'),
                            ({"collection": "t"}, '"collection" and "table-name" cannot both'),
                            ({"hosts": "a:1,b:2", "hostname": None}, "one host"),
                            ({OPTION + "include.tables": "items"}, "database.table"),
                            ({"rds.region-id": "cn-hangzhou"}, "only RDS"),
                            ({"connector": "mysql-cdc", OPTION + "include.tables": "a.b"}, "unrecognized option")):
        w.write("job.sql", f"{table_ddl('src', items(), {**valid, **options})}; {SELECT}")
        assert saying in w.millrace("explain", "job.sql", status=2).err


@also_on_mysql
def scenario_hidden_key_in_the_log_is_dropped(w: World) -> None:
    w.only_on("mysql")
    w.source.run("CREATE TABLE t (n INT NOT NULL, _drds_implicit_id_ BIGINT)")
    file, offset = w.server.position()
    w.source.run("INSERT INTO t VALUES (5, 100001); SET sql_log_bin = 0; ALTER TABLE t DROP _drds_implicit_id_")
    start = {"scan.startup.mode": "specific-offset", "scan.startup.specific-offset.file": file,
             "scan.startup.specific-offset.pos": offset, "scan.bounded.mode": "latest-offset"}
    with closing(PolardbxStandIn(w.server.port)) as stand_in:
        w.expect(w.run(source(w, stand_in, start, "n INT", "t"), SELECT), [(5,)])


@also_on_mysql
def scenario_log_that_trails_the_snapshot(w: World) -> None:
    """Changes that a range already holds come again, and a keyed target still ends right."""
    w.only_on("mysql")
    w.source.create_items(400)
    w.sqlite.create_items()
    with closing(PolardbxStandIn(w.server.port)) as stand_in:
        stand_in.stale_status = w.server.position()
        with w.churn(450, gap_s=0.005):
            job = w.start(source(w, stand_in, {CHUNK_SIZE: 10}), w.sqlite.declare(), COPY).streaming()
        w.expect_copy(w.sqlite)
        job.stop()
