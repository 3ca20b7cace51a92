"""What a job says about itself as it runs: on a terminal, in its log, and over HTTP."""
import json
import re
import signal
import subprocess

from scenario_world import World
from status_client import Status
from terminal import on_terminal

ENDLESS = """
CREATE TABLE endless (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '50');
CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');
INSERT INTO nowhere SELECT * FROM endless;
"""


def scenario_a_terminal_shows_progress_and_keeps_only_the_summary(w: World) -> None:
    w.write("job.sql", ENDLESS)
    with on_terminal(w, "run", "job.sql", "--checkpoint-dir", "c") as terminal:
        terminal.shows(r"\AINSERT INTO nowhere\n  running \| \d+ rows read, \d+/s \| checkpoint \d+ s ago\Z")
        terminal.process.send_signal(signal.SIGTERM)
        terminal.ends()
        summary = re.fullmatch(r"info: INSERT INTO nowhere stopped after .* s: (\d+) rows read, (\d+) sent to its sinks",
                               terminal.text())
        assert summary and summary[1] == summary[2], terminal.text()


def scenario_log_lines_may_be_json(w: World) -> None:
    w.write("job.sql", "SET 'pipeline.name' = 'a \"b\"';" + ENDLESS)
    process = w.spawn("run", "job.sql", "--log-format", "json", "-D", "execution.progress-interval=1ms")
    w.wait("no progress is logged", lambda: process.says("rows read"))
    lines = [json.loads(line) for line in process.terminate().err.splitlines()]
    assert [line["level"] for line in lines[:2]] == ["notice", "info"], lines
    assert lines[1]["message"].startswith('a "b": running | ') and " stopped after " in lines[-1]["message"], lines
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", lines[0]["time"])
    error = json.loads(w.sql("SELECT nothing;", "--log-format", "json", status=2).err)
    assert error["level"] == "error" and error["message"].startswith("job.sql:1:8: error:")


def scenario_back_pressure_reaches_the_source_and_the_stall_names_its_cause(w: World) -> None:
    w.write("job.sql", """CREATE TABLE t (n INT, s STRING) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000');
                          SELECT s FROM t UNION ALL SELECT 'x';""")
    command = [w.settings.engine, "run", "job.sql", "--http", "0", "--output", "csv", "-D", "execution.stall-timeout=300ms"]
    log = w.folder / "job.err"
    with log.open("wb") as err, subprocess.Popen(command, cwd=w.folder, stdout=subprocess.PIPE, stderr=err) as process:
        try:
            status = Status(w, log.read_text)
            w.wait("no stall is logged", lambda: re.search("SELECT is stalled: .* for its output to be read", log.read_text()))
            code, text = status.request("healthz")
            assert code == 503 and "for its output to be read" in text and status.metric("is_stalled") == 1, text
            blocked = "accumulate_back_pressured_time_seconds_total", 'operator="Datagen"'
            w.wait("the source was not held back", lambda: process.stdout.read(1 << 20) and status.metric(*blocked) > 0.1)
        finally:
            process.kill()


def scenario_the_server_only_answers_questions_from_this_machine(w: World) -> None:
    w.write("job.sql", ENDLESS)
    process = w.spawn("run", "job.sql", "--http", ":0")
    status = Status(w, process.stderr)
    assert status.url.startswith("http://127.0.0.1:")
    w.wait("no rows are counted", lambda: status.job().get("rows_written"))
    source, sink = status.job()["operators"]
    assert (source["operator"], sink["inputs"]) == ("Datagen", [0]) and sink["metrics"]["numRecordsIn"] > 0
    assert status.request("healthz") == (200, "ok\n")
    assert status.request("status", "POST")[0] == 405 and status.request("job.sql")[0] == 404
    assert status.request("status", headers={"Host": "other.test"})[0] == 403
    assert status.request("status", headers={"Host": "localhost:1"})[0] == 200
    taken = status.url.split(":")[2].rstrip("/")
    assert "already in use" in w.millrace("run", "job.sql", "--http", taken, status=2).err
    assert "no port" in w.millrace("run", "job.sql", "--http", "127.0.0.1:65536", status=2).err
    assert process.terminate().status == 0
