"""Signals, and scripts whose jobs go on running."""
import fcntl
import signal
import subprocess
import sys
import termios

from scenario_world import World

ENDLESS = "CREATE TABLE endless (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100');"
SLOW = """CREATE TABLE slow (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '200',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '1000000');"""
NOWHERE = "CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');"
BACKGROUND = ENDLESS + NOWHERE + "INSERT INTO nowhere SELECT * FROM endless;"


def start(w: World, script: str, *flags: str, until: str = "+I,"):
    w.write("job.sql", script)
    job = w.spawn("run", "--output", "csv", *flags, "job.sql")
    w.wait(f"no {until} on stdout", lambda: until in job.stdout() or not job.running())
    return job


def scenario_an_unbounded_job_stops_cleanly(w: World) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        done = start(w, ENDLESS + "SELECT * FROM endless").terminate(number)
        assert done.status == 0 and done.out.endswith("\n") and "no checkpoint folder" in done.err, done


def scenario_the_two_signals_of_timeout_count_as_one(w: World) -> None:
    for _ in range(5):
        job = start(w, ENDLESS + "SELECT * FROM endless", "--checkpoint-dir", "c")
        job.send(signal.SIGTERM)
        w.sleep(0.0005)  # Or the kernel would merge the two.
        assert job.terminate().status == 0


def scenario_an_unfinished_bounded_job_says_so_and_resumes(w: World) -> None:
    rows = []
    for number in (signal.SIGINT, signal.SIGTERM):
        done = start(w, SLOW + "SELECT * FROM slow; SELECT 'next'", "--checkpoint-dir", "c").terminate(number)
        assert done.status == 128 + number and "next" not in done.out and "no checkpoint folder" not in done.err, done
        rows += done.out.splitlines()[1:]
    assert rows == [f"+I,{n}" for n in range(1, len(rows) + 1)]


def scenario_a_checkpoint_folder_is_written_without_being_asked(w: World) -> None:
    job = start(w, SLOW + "SELECT * FROM slow", "--checkpoint-dir", "c", until="+I,600\n")
    job.terminate(signal.SIGKILL)
    done = start(w, SLOW + "SELECT * FROM slow", "--checkpoint-dir", "c").terminate()
    assert "resuming" in done.err and "+I,1\n" not in done.out


def scenario_a_checkpoint_folder_has_one_user(w: World) -> None:
    start(w, ENDLESS + "SELECT * FROM endless", "--checkpoint-dir", "folder")
    assert "folder" in w.millrace("run", "--checkpoint-dir", "folder", "job.sql", status=1).err


def scenario_a_second_signal_ends_a_job_that_cannot_flush(w: World) -> None:
    script = w.write("job.sql", ENDLESS.replace("'100'", "'10000000'") + "SELECT * FROM endless")
    with subprocess.Popen([w.settings.engine, "run", script], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as engine:
        def unread() -> int:
            return int.from_bytes(fcntl.ioctl(engine.stdout, termios.FIONREAD, bytes(4)), sys.byteorder)

        try:
            w.wait("the pipe did not fill", lambda: unread() > fcntl.fcntl(engine.stdout, fcntl.F_GETPIPE_SZ) * 0.9)
            engine.send_signal(signal.SIGINT)
            engine.send_signal(signal.SIGTERM)
            assert engine.wait(w.settings.timeout_s) == 128 + signal.SIGINT
        finally:
            engine.kill()


def scenario_the_script_goes_on_and_run_waits(w: World) -> None:
    job = start(w, BACKGROUND + "SHOW JOBS;")
    assert "+I,1,INSERT INTO nowhere,RUNNING," in job.stdout() and job.running()
    assert job.terminate().status == 0


def scenario_dml_sync_holds_up_the_script(w: World) -> None:
    shown = "CREATE TABLE shown (n INT) WITH ('connector' = 'print'); INSERT INTO shown SELECT * FROM endless;"
    job = start(w, ENDLESS + shown + "SELECT 'next';", "-D", "table.dml-sync=true", until="+I[")
    done = job.terminate()
    assert done.status == 128 + signal.SIGTERM and "next" not in done.out


def scenario_stop_job(w: World) -> None:
    named = "SET 'pipeline.name' = 'second'; INSERT INTO nowhere SELECT * FROM endless;"
    done = w.sql(BACKGROUND + named + "STOP JOB '1'; SHOW JOBS; STOP JOB 'second';")
    assert "+I,1,INSERT INTO nowhere,CANCELED," in done.out and "+I,2,second,RUNNING," in done.out
    assert "there is no job '7'" in w.sql(BACKGROUND + "STOP JOB '7';", status=2).err
    assert "no folder for the savepoint" in w.sql(BACKGROUND + "STOP JOB '1' WITH SAVEPOINT;", status=2).err


def scenario_an_error_stops_the_other_jobs(w: World) -> None:
    assert w.sql(BACKGROUND + "SELEC 1;", status=2).errors == 1
    failing = "INSERT INTO nowhere SELECT 1 / (n - n) FROM endless;"
    assert w.sql(BACKGROUND + failing, status=1).errors == 1
    assert w.sql(ENDLESS + NOWHERE + SLOW + failing + "SELECT * FROM slow;", status=1).errors == 1
