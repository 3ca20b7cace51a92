"""Binary logs that RDS has archived, from a stand-in that serves a real server's files. RDS itself is not tried."""
import time
from collections.abc import Callable
from contextlib import closing
from functools import wraps

from rds_stand_in import LINK_TOKEN, SECRET, STANDBY, Archived, RdsStandIn, refusal
from scenario_world import SELECT, World, also_on_mysql, items, table_ddl

DAY_S = 86400


def with_rds(scenario: Callable[[World, RdsStandIn], None]) -> Callable[[World], None]:
    @wraps(scenario)
    def run(w: World) -> None:
        with closing(RdsStandIn(w.server)) as rds:
            scenario(w, rds)
        for log in w.folder.glob("job*.err"):
            assert SECRET not in log.read_text()
            assert LINK_TOKEN not in log.read_text()

    return run


def archived_changes(w: World, rds: RdsStandIn) -> dict[str, object]:
    """Adds items 100 to 103, over three archived files and a live one. Returns the options that read them."""
    w.source.create_items(3)
    file, offset = w.server.position()
    for key in (100, 101, 102):
        w.source.run("FLUSH BINARY LOGS" if key > 100 else "DO 0")
        w.source.add_items([key])
    rds.archive()
    w.source.add_items([103])
    return {**rds.options, "scan.startup.mode": "specific-offset", "scan.startup.specific-offset.file": file,
            "scan.startup.specific-offset.pos": offset, "scan.bounded.mode": "latest-offset"}


@also_on_mysql
@with_rds
def scenario_resume_from_the_archives_and_join_the_live_log(w: World, rds: RdsStandIn) -> None:
    w.source.create_items(50)
    job = w.start(w.cdc(options=rds.options), SELECT).streaming()
    w.source.add_items([60])
    w.expect(job)
    job.stop()
    assert rds.requests == []
    for change in ("UPDATE items SET qty = -qty", "ALTER TABLE items ADD extra INT FIRST", "DELETE FROM items LIMIT 9"):
        w.source.run(f"{change}; UPDATE items SET note = CONCAT(note, '!'); FLUSH BINARY LOGS")
    rds.archive()
    rds.file("binlog.000002").in_tar = True
    rds.file("binlog.000003").uploading = True
    job.restart()
    w.wait("it does not wait for the upload", lambda: "finish archiving binlog.000003" in job.stderr())
    job.stop()
    rds.file("binlog.000003").uploading = False
    rds.requests.clear()
    job.restart()
    w.source.run("UPDATE items SET grp = 9")
    w.expect(job, "SELECT id, grp, qty, note FROM items")
    assert "/public/1001/binlog.000001" not in rds.requests
    assert sum("intranet" in request for request in rds.requests) == 1


@with_rds
def scenario_old_file_among_many_pages(w: World, rds: RdsStandIn) -> None:
    options = archived_changes(w, rds)
    first = rds.file("binlog.000001")
    first.begin_s = first.end_s = first.begin_s - 20 * DAY_S
    rds.files += [Archived(f"binlog.{n:06}", b"", first.begin_s, int(time.time()), STANDBY) for n in range(10, 400)]
    rds.refusals = [refusal(503, "ServiceUnavailable"), refusal(400, "Throttling.User")]
    rds.in_region = True
    w.expect(w.run(w.cdc(options=options), SELECT), "SELECT * FROM items WHERE id >= 100")
    assert not any("public" in request for request in rds.requests)


@with_rds
def scenario_start_at_an_archived_time(w: World, rds: RdsStandIn) -> None:
    """The first file ends with a shutdown, and so does not name the next."""
    w.source.create_items(3)
    later_s = int(time.time()) + 100
    w.source.run(f"SET timestamp = {later_s}")
    w.source.add_items([100])
    w.server.restart()
    w.source.reconnect()
    w.source.add_items([101])
    rds.archive()
    rds.file("binlog.000002").begin_s = later_s
    start_s = rds.file("binlog.000001").begin_s = rds.file("binlog.000001").begin_s - 10
    options = {**rds.options, "scan.startup.mode": "timestamp", "scan.bounded.mode": "latest-offset",
               "rds.main-db-id": "1001"}
    w.expect(w.run(w.cdc(options={**options, "scan.startup.timestamp-millis": start_s * 1000 + 1}), SELECT))
    assert "DescribeDBInstanceHAConfig" not in rds.requests
    w.start(w.cdc(options={**options, "scan.startup.timestamp-millis": start_s * 1000}), SELECT).exits(1, saying="purged")


@with_rds
def scenario_what_cannot_be_read(w: World, rds: RdsStandIn) -> None:
    options = {**archived_changes(w, rds), "connect.max-retries": 0}

    def refused(saying: str, **changed: object) -> None:
        w.start(w.cdc(options={**options, **changed}), SELECT).exits(1, saying=saying)

    refused("SignatureDoesNotMatch.*R-1", **{"rds.access-key-secret": "other"})
    for option, code in (("access-key-id", "AccessKeyId"), ("db-instance-id", "DBInstanceId"), ("region-id", "RegionId")):
        refused(f"Invalid{code}", **{f"rds.{option}": "other"})
    refused("no event of the archived file starts at", **{"scan.startup.specific-offset.pos": 5})
    refused("no event of the archived file starts at", **{"rds.main-db-id": STANDBY})
    w.server.set_global("server_id", 2)
    refused("primary and standby have been switched")
    w.server.set_global("server_id", 1)
    second = rds.file("binlog.000002")
    whole = second.data
    for data, saying in ((whole[:-3], "length is wrong"), (whole[:-60] + b"?" + whole[-59:], "damaged"),
                         (b"<html>" * 100, "neither a binary log nor a tar")):
        second.data = data
        refused(saying)
    rds.files.remove(second)
    refused("binlog.000002 is neither on the server nor among the archives")
    rds.downloads_stall = rds.in_region = True
    job = w.start(w.cdc(options={**options, "rds.download.timeout": "50ms"}), SELECT)
    w.wait("the download has no time limit", lambda: "raise 'rds.download.timeout'" in job.stderr())
    job.kill()


def scenario_options_that_are_refused(w: World) -> None:
    """`explain` connects to nothing."""
    valid = {"connector": "mysql-cdc", "hostname": "127.0.0.1", "username": "u", "password": "p", "database-name": "shop",
             "table-name": "items", "rds.endpoint": "127.0.0.1", "rds.region-id": "r", "rds.db-instance-id": "i",
             "rds.access-key-id": "k", "rds.access-key-secret": SECRET}
    by_gtid = {"scan.startup.mode": "specific-offset", "scan.startup.specific-offset.gtid-set": "0-1-1"}
    for options, status, saying in (({}, 0, ""), ({"rds.region-id": None}, 2, 'needs the option "rds.region-id"'),
                                    (by_gtid, 2, "cannot be searched by GTID")):
        w.write("job.sql", f"{table_ddl('src', items(), {**valid, **options})}; {SELECT}")
        outcome = w.millrace("explain", "job.sql", status=status)
        assert saying in outcome.err
        assert SECRET not in outcome.out + outcome.err
