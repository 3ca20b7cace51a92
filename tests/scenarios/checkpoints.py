"""What a checkpoint folder lets a job keep when it is run again, edited or not, and what it refuses."""
import sqlite3
from contextlib import closing

from change_feed import ChangeFeed
from scenario_world import Job, World, keyed

TOTALS = "INSERT INTO dst SELECT grp, SUM(qty) FROM src WHERE qty > 0 GROUP BY grp"


def stopped_totals(w: World) -> tuple[ChangeFeed, Job]:
    """A job that has summed two rows and stopped. One more row waits for it."""
    feed = ChangeFeed(w.folder, w.sqlite)
    w.sqlite.run("CREATE TABLE totals (grp INT PRIMARY KEY, total INT); CREATE TABLE ids (id INT PRIMARY KEY)")
    job = w.start(feed.declare(), w.sqlite.declare(keyed("grp INT, total BIGINT", "grp"), table="totals"),
                  w.sqlite.declare(keyed("id INT"), table="ids", name="ids"),
                  f"EXECUTE STATEMENT SET BEGIN {TOTALS}; END")
    feed.put((1, 1, 10, "a"), (2, 1, 20, "b"))
    expect_total(w, 30)
    job.stop()
    feed.put((3, 1, 5, "c"))
    return feed, job


def expect_total(w: World, total: int) -> None:
    w.expect(w.sqlite.query("SELECT * FROM totals"), [(1, total)])


def edit(job: Job, old: str, new: str) -> Job:
    text = job.script.read_text()
    assert old in text
    job.script.write_text(text.replace(old, new))
    return job


def forget_the_first_file(w: World) -> None:
    """So that only a job that kept its state can still get the sum right."""
    (w.folder / "feed" / "000001.json").unlink()


def scenario_edits_that_no_state_lies_behind_keep_it(w: World) -> None:
    _, job = stopped_totals(w)
    forget_the_first_file(w)
    edit(job, "'10ms'", "'15ms'")
    edit(job, "note STRING", "note STRING, extra AS qty + 1")
    edit(job, "SELECT grp, SUM(qty) FROM src WHERE qty", "SELECT s.grp, SUM(s.qty) * 2 FROM src AS s WHERE s.qty")
    job.restart()
    expect_total(w, 70)
    job.stop()


def scenario_a_new_insert_reads_from_the_start(w: World) -> None:
    _, job = stopped_totals(w)
    edit(job, "BEGIN ", "BEGIN INSERT INTO ids SELECT id FROM src; ").restart()
    w.expect(w.sqlite.query("SELECT * FROM ids"), [(1,), (2,), (3,)])
    expect_total(w, 35)
    job.stop()


def scenario_a_new_statement_does_not_take_the_store_of_another(w: World) -> None:
    _, job = stopped_totals(w)
    forget_the_first_file(w)
    edit(job, "EXECUTE", "INSERT INTO ids VALUES (9); EXECUTE").restart()
    expect_total(w, 35)
    job.stop()


def scenario_an_edit_that_feeds_state_differently_is_refused(w: World) -> None:
    _, job = stopped_totals(w)
    edit(job, "qty > 0", "qty > -9").restart().exits(1, 2, saying=r"GROUP BY \(grp\)")
    edit(job, "qty > -9", "qty > 0").restart()
    expect_total(w, 35)
    job.stop()


def scenario_unclaimed_state_is_dropped_only_on_request(w: World) -> None:
    _, job = stopped_totals(w)
    edit(job, TOTALS, "INSERT INTO dst SELECT grp, qty FROM src WHERE id = 3")
    edit(job, "SET 'exec", "SET 'table.exec.sink.upsert-materialize' = 'NONE'; SET 'exec")
    job.restart().exits(1, 2, saying=r"(?s)GROUP BY \(grp\).*ignore-unclaimed-state")
    edit(job, "EXECUTE", "SET 'execution.state-recovery.ignore-unclaimed-state' = 'true'; EXECUTE").restart()
    expect_total(w, 5)
    job.stop()


def scenario_a_second_process_is_refused(w: World) -> None:
    _, job = stopped_totals(w)
    job.restart()
    expect_total(w, 35)
    outcome = w.millrace("run", "--checkpoint-dir", f"{job.script}.checkpoints", job.script, status=1)
    assert "locked by another process" in outcome.err
    job.stop()


def scenario_a_damaged_store_is_refused_and_left_alone(w: World) -> None:
    _, job = stopped_totals(w)
    store = w.folder / f"{job.script.name}.checkpoints" / "job-1.db"
    with closing(sqlite3.connect(store, isolation_level=None)) as connection:
        connection.execute("UPDATE operator_state SET bytes = bytes || x'00'")
    damaged = store.read_bytes()
    job.restart().exits(1, saying=r"job-1\.db.*damaged")
    assert store.read_bytes() == damaged


def scenario_a_finished_job_is_not_run_again_unless_it_changes(w: World) -> None:
    w.sqlite.run("CREATE TABLE log (n INT)")
    sink = w.sqlite.declare("n INT", table="log")
    for values in ("(1)", "(1)", "(2)"):
        w.sql(f"{sink}; INSERT INTO dst VALUES {values}; INSERT INTO dst VALUES (7); INSERT INTO dst VALUES (7)",
              "--checkpoint-dir", "state")
    assert sorted(w.sqlite.rows("SELECT * FROM log")) == [(1,), (2,), (7,), (7,)]


def scenario_state_expires(w: World) -> None:
    feed = ChangeFeed(w.folder, w.sqlite)
    job = w.start("SET 'table.exec.state.ttl' = '100ms'", feed.declare(),
                  "SELECT grp, SUM(qty), MAX(qty) FROM src GROUP BY grp")
    feed.put((1, 1, 10, "a"))
    w.expect_changes(job, [("+I", 1, 10, 10)])
    w.sleep(1)
    feed.put((2, 1, 5, "b"))
    w.expect_changes(job, [("+I", 1, 10, 10), ("+I", 1, 5, 5)])
    job.stop()


def logged_job(w: World, body: str) -> tuple[Job, str]:
    """A job that has appended ids 3 and 4 to a table with no key, and stopped; and the INSERT for 1 and 2."""
    w.write("in/a.csv", "1\n2\n3\n4\n")
    w.sqlite.run("CREATE TABLE log (id INT)")
    source = """CREATE TABLE src (id INT) WITH
                ('connector' = 'filesystem', 'path' = 'in', 'format' = 'csv', 'source.monitor-interval' = '10ms')"""
    insert = "INSERT INTO dst SELECT id FROM src WHERE id {};".format
    job = w.start(source, w.sqlite.declare("id INT", table="log"), body.format(insert("> 2")))
    expect_logged(w, 3, 4)
    return job.stop(), insert("<= 2")


def expect_logged(w: World, *ids: int) -> None:
    w.expect(w.sqlite.query("SELECT * FROM log"), [(n,) for n in ids])


def scenario_a_new_twin_does_not_take_the_position_of_the_old(w: World) -> None:
    job, twin = logged_job(w, "EXECUTE STATEMENT SET BEGIN {} END")
    edit(job, "BEGIN ", f"BEGIN {twin}")
    edit(job, "id > 2", "id >= 3").restart().exits(1, saying="not clear")
    edit(job, "id >= 3", "id > 2").restart()
    expect_logged(w, 1, 2, 3, 4)
    job.stop()


def scenario_a_new_statement_for_the_same_table_must_come_last(w: World) -> None:
    job, twin = logged_job(w, "/* first */ {} /* last */ RESET 'pipeline.name'")
    edit(job, "/* first */", twin).restart().exits(1, saying="later statement")
    edit(job, twin, "INSERT INTO dst VALUES (9);")
    edit(job, "/* last */", twin).restart()
    expect_logged(w, 1, 2, 3, 4, 9)
    job.stop()


def scenario_a_deleted_store_hides_no_other(w: World) -> None:
    job, _ = logged_job(w, "SELECT 1; {} RESET 'pipeline.name'")
    (w.folder / f"{job.script.name}.checkpoints" / "job-1.db").unlink()
    w.write("in/b.csv", "5\n")
    job.restart()
    expect_logged(w, 3, 4, 5)
    job.stop()


def scenario_another_time_zone_is_refused_where_state_depends_on_it(w: World) -> None:
    feed = ChangeFeed(w.folder, w.sqlite)
    feed.put((1, 1, 0, "a"))
    job = w.start("SET 'table.local-time-zone' = 'UTC'", feed.declare(),
                  "SELECT FROM_UNIXTIME(qty, 'HH'), COUNT(*) FROM src GROUP BY FROM_UNIXTIME(qty, 'HH')")
    w.expect(job, [("00", 1)])
    edit(job.stop(), "UTC", "Asia/Tokyo").restart().exits(1, saying="GROUP BY")


def scenario_a_stopped_job_resumes_in_its_own_session(w: World) -> None:
    job, _ = logged_job(w, "{} RESET 'pipeline.name'")
    insert = "INSERT INTO dst SELECT id FROM src WHERE id > 2;"
    w.write("in/b.csv", "5\n")
    edit(job, insert, f"{insert} STOP JOB '1'; {insert}").restart()
    expect_logged(w, 3, 4, 5)
    w.wait("the second job did not resume", lambda: job.stderr().count("resuming") == 2)
    job.stop()
