"""Exactly-once delivery: wherever a job dies, each row arrives once, and a source transaction arrives whole."""
import itertools
import os
import random
import shutil
import signal

from database_jobs import Relay, every_database, numbers, run
from scenario_servers import HOST
from scenario_world import APPEND_ONLY, COPY, EXACTLY_ONCE, World, also_on_mysql, items

OPTIONS = {**EXACTLY_ONCE, "sink.create-table": "true"}
BOTH = "EXECUTE STATEMENT SET BEGIN INSERT INTO a SELECT * FROM numbers; INSERT INTO b SELECT * FROM numbers; END"
COUNTS = "SELECT (SELECT COUNT(*) FROM a), (SELECT COUNT(*) FROM b)"


def two_tables(w: World, relay: Relay) -> None:
    w.postgres.run("DROP TABLE IF EXISTS a, b; CREATE TABLE a (n INT); CREATE TABLE b (n INT)")
    url = {"url": f"jdbc:postgresql://{HOST}:{relay.port}/mart?sslmode=disable"}
    sinks = [w.postgres.declare("n INT", {**OPTIONS, **url}, name, name) for name in "ab"]
    w.write("job.sql", ";\n".join([numbers(5), *sinks, BOTH]))


def scenario_a_crash_at_each_step_of_a_commit(w: World) -> None:
    """The job is killed as it sends its Nth statement since the log was written. Only COMMIT still arrives."""
    killed_at, started = [], []
    with Relay(w.postgres_server.port) as relay:
        while not killed_at or b"COMMIT" not in killed_at[-1]:
            two_tables(w, relay)
            folder, statements = f"run{len(killed_at)}", itertools.count()

            def crash(data: bytes, folder=folder, statements=statements) -> str:
                if not list(w.folder.glob(f"{folder}/*/*.log")) or next(statements) != len(killed_at):
                    return "pass"
                killed_at.append(data)
                os.kill(started[-1].pid, signal.SIGKILL)
                return "mute" if b"COMMIT" in data else "drop"

            relay.allow = crash
            started.append(w.spawn("run", "--checkpoint-dir", folder, "job.sql"))
            assert started[-1].wait().status == -signal.SIGKILL
            relay.allow = lambda _: "pass"
            w.expect(w.postgres.query(COUNTS), [(5, 5) if b"COMMIT" in killed_at[-1] else (0, 0)])
            w.millrace("run", "--checkpoint-dir", folder, "job.sql")
            w.expect(w.postgres.query(COUNTS), [(5, 5)])
    assert len(killed_at) >= 10


def scenario_a_commit_whose_answer_is_lost_is_not_repeated(w: World) -> None:
    commits = itertools.count()

    def lose_answer(data: bytes) -> str:
        is_first = b"COMMIT" in data and list(w.folder.glob("state/*/*.log")) and next(commits) == 0
        return "mute" if is_first else "pass"

    with Relay(w.postgres_server.port, lose_answer) as relay:
        two_tables(w, relay)
        assert "trying again" in w.millrace("run", "--checkpoint-dir", "state", "job.sql").err
    assert w.postgres.rows(COUNTS) == [(5, 5)]


def transfer_under_kills(w: World, target, kills: int) -> None:
    """Each change is a write of its own, so only the transaction around them keeps the total."""
    w.source.create_items(10)
    target.create_items()
    sink = target.declare(options={**OPTIONS, "sink.buffer-flush.max-rows": 1})
    job = w.start("SET 'execution.checkpointing.interval' = '10ms'", w.cdc(), sink, COPY)
    w.expect_copy(target)
    writer, reader, dice, totals = w.source.session(), target.session(), random.Random(5), set()

    def transfer() -> None:
        writer.run(f"""BEGIN; UPDATE items SET qty = qty - 1 WHERE id = {dice.randint(1, 5)};
                       UPDATE items SET qty = qty + 1 WHERE id = {dice.randint(6, 10)}; COMMIT""")

    with w.repeating(lambda: totals.update(reader.rows("SELECT SUM(qty) FROM items"))), w.repeating(transfer, 0.01):
        for _ in range(kills):
            job.streaming()
            w.sleep(dice.random() * 0.04)
            job.kill().restart()
    assert totals == {(55,)}
    w.expect_copy(target)


def scenario_bank_transfers_to_postgres(w: World) -> None:
    transfer_under_kills(w, w.postgres, 100)


@also_on_mysql
def scenario_bank_transfers_to_mysql(w: World) -> None:
    transfer_under_kills(w, w.mysql, 5)


def scenario_bank_transfers_to_sqlite(w: World) -> None:
    transfer_under_kills(w, w.sqlite, 5)


def scenario_a_copy_of_the_job_fences_the_first_off(w: World) -> None:
    w.source.create_items(3)
    job = w.start(w.cdc(options=APPEND_ONLY), w.postgres.declare(items(key=None), OPTIONS), COPY).streaming()
    w.wait("no row arrived", w.postgres.query())
    job.stop()
    shutil.copytree(f"{job.script}.checkpoints", w.folder / "copy")
    job.restart().streaming()
    second = w.spawn("run", "--checkpoint-dir", "copy", job.script)
    w.wait("the copy did not start", lambda: second.says("streaming from"))
    w.source.add_items([4])
    job.exits(1, saying="fenced off")
    w.expect_copy(w.postgres)
    # The first job's checkpoint is now stale. It must neither write nor disturb the copy.
    job.restart().exits(1, saying="disagree about what has been committed")
    w.source.add_items([5])
    w.expect_copy(w.postgres)


def scenario_a_refused_row_holds_back_its_whole_epoch(w: World) -> None:
    for database in every_database(w):
        database.run("CREATE TABLE t (n INT CHECK (n <> 400))")
        w.sqlite.run("CREATE TABLE IF NOT EXISTS source (n INT); DELETE FROM source")
        w.sqlite.insert("source", [(n,) for n in range(500)])
        job = w.start(w.sqlite.declare("n INT", table="source", name="src"), database.declare("n INT", OPTIONS, "t"), COPY)
        job.exits(1, saying="n = 400")
        assert database.rows("SELECT COUNT(*) FROM t") == [(0,)]
        database.run("DROP TABLE t")
        job.restart().exits(0)
        assert database.rows("SELECT COUNT(*) FROM t") == [(500,)]


def scenario_it_needs_a_folder_and_transactions(w: World) -> None:
    w.mysql.run("CREATE TABLE t (n INT) ENGINE = MyISAM")
    job = (w.mysql.declare("n INT", EXACTLY_ONCE, "t", connector="mysql"), "INSERT INTO dst VALUES (1)")
    assert "--checkpoint-dir" in run(w, *job, status=1).err
    w.start(*job).exits(1, saying="needs transactions")
