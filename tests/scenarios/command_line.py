"""Commands, flags and exit statuses."""
import re

from scenario_servers import ROOT
from scenario_world import World

PEOPLE = """CREATE TABLE people (id INT, name STRING)
WITH ('connector' = 'filesystem', 'path' = '${folder}/people.csv', 'format' = 'csv');
"""
COPY = """CREATE TABLE copy (id INT, name STRING)
WITH ('connector' = 'filesystem', 'path' = 'copy', 'format' = 'csv');
INSERT INTO copy SELECT * FROM people;
"""


def copied(w: World) -> list[str]:
    return sorted(line for file in w.folder.glob("copy/[!._]*") for line in file.read_text().splitlines())


def scenario_help_and_version(w: World) -> None:
    for arguments in (["--help"], ["-h"], ["help"], ["run", "--help"]):
        assert "millrace run" in w.millrace(*arguments).out
    version = re.search(r"version: '(.*)'", (ROOT / "meson.build").read_text())[1]
    assert w.millrace("--version").out == f"millrace {version}\n"


def scenario_bad_usage(w: World) -> None:
    w.write("job.sql", "SELECT 1;")
    for arguments, words in {
        ("run",): "no job file",
        ("explain",): "no job file",
        ("rnu", "job.sql"): 'Did you mean "run"',
        ("job.sql",): "millrace run job.sql",
        ("run", "job.sql", "job.sql"): "more than one job file",
        ("-i", "job.sql", "-i", "job.sql"): "more than one init file",
        ("run", "absent.sql"): "absent.sql: No such file",
        ("run", "."): "Is a directory",
        ("run", "/dev/zero"): "larger than 256 MB",
        ("run", "job.sql", "--outptu", "csv"): 'Did you mean "--output"',
        ("run", "job.sql", "-x"): 'unknown option "-x"',
        ("run", "job.sql", "--output"): "--output needs a value",
        ("run", "job.sql", "--output", "xml"): "table, csv or json",
        ("run", "job.sql", "--checkpoint-dir", ""): "--checkpoint-dir is empty",
        ("run", "job.sql", "-D", "parallelism.default"): "KEY=VALUE",
        ("run", "job.sql", "--var", "=1"): "NAME=VALUE",
        ("run", "job.sql", "-D", "parallelism.default=many"): "parallelism.default",
        ("inspect",): "no folder is given",
        ("inspect", "folder"): 'cannot list checkpoint folder "folder"',
        ("run", "job.sql", "--repair"): "only for verify",
        ("explain", "job.sql", "--http", "0"): "only for run",
        ("run", "job.sql", "--log-format", "xml"): "plain or json",
        ("run", "job.yaml"): "cannot open job.yaml",
    }.items():
        done = w.millrace(*arguments, status=2)
        assert words in done.err and done.errors == 1 and not done.out, (arguments, done)


def scenario_a_mistyped_flag_shows_no_value(w: World) -> None:
    assert "hunter2" not in w.millrace("run", "job.sql", "--password=hunter2", status=2).err
    assert "hunter2" not in w.millrace("run", "job.sql", "--var", "hunter2", status=2).err


def scenario_ways_to_give_a_script(w: World) -> None:
    script = "SELECT 1 AS a;\nSELECT 'two' AS b"
    w.write("job.sql", script)
    w.write("-odd.sql", script)
    for arguments in (["run", "job.sql"], ["-f", "job.sql"], ["embedded", "--file=job.sql"], [], ["run", "-"],
                      ["run", "--", "-odd.sql"]):
        assert w.millrace("--output=csv", *arguments, stdin=script).out == "op,a\n+I,1\nop,b\n+I,two\n", arguments


def scenario_an_empty_script_does_nothing(w: World) -> None:
    assert w.millrace(stdin="") == (0, "", "")
    assert w.sql("-- nothing yet\n;;") == (0, "", "")


def scenario_flags_of_flinks_client(w: World) -> None:
    done = w.millrace("-hist", "history", "-j", "a.jar", "-Dpipeline.name=x", "--output", "csv", stdin="SET;")
    assert done.out == "op,key,value\n+I,pipeline.name,x\n"
    assert done.err == "notice: option -j has no effect in Millrace\n"


def scenario_init_file(w: World) -> None:
    w.write("init.sql", "CREATE VIEW answer AS SELECT 42 AS n;\nCREATE VIEW broken AS SELECT 1 / (n - 42) FROM answer;")
    assert w.sql("SELECT * FROM answer;", "-i", "init.sql").out == "op,n\n+I,42\n"
    w.write("init.sql", "SET 'pipeline.name' = 'x';\nSELECT 1;")
    done = w.sql("SELECT 2;", "--init", "init.sql", status=2)
    assert "init.sql:2:1: error: an init file cannot hold a query" in done.err and not done.out


def scenario_variables(w: World) -> None:
    w.write("a/people.csv", "1,ann\n")
    w.write("b/people.csv", "2,bob\n")
    w.write("job.sql", PEOPLE + "SELECT name FROM people;")
    assert "ann" in w.millrace("run", "job.sql", env={"folder": "a"}).out
    assert "bob" in w.millrace("run", "job.sql", "--var", "folder=b", env={"folder": "a"}).out
    assert "folder" in w.millrace("run", "job.sql", status=2).err


def scenario_malformed_sql(w: World) -> None:
    done = w.sql("SELECT 1 AS a;\nSELECT 2 FORM t;\nSELECT 3;", status=2)
    assert done.out == "op,a\n+I,1\n"
    place, line, caret, *_ = done.err.splitlines()
    assert re.match(r"job\.sql:2:\d+: error: ", place) and "SELECT 2 FORM t;" in line and "^" in caret
    assert done.errors == 1


def scenario_unknown_option(w: World) -> None:
    done = w.sql(PEOPLE.replace("'path'", "'paht'") + "SELECT * FROM people;", "--var", "folder=.", status=2)
    assert "job.sql:2:" in done.err and '"paht"' in done.err and 'Did you mean "path"' in done.err
    assert done.errors == 1 and not done.out


def scenario_bad_row_is_mended_and_the_job_goes_on(w: World) -> None:
    lines = [f"{n},name{n}" for n in range(100_000)]
    flags = ["--var", "folder=.", "--checkpoint-dir", "checkpoints", "-D", "execution.checkpointing.interval=1ms"]
    w.write("people.csv", "\n".join(lines).replace("\n99000,", "\n99x00,") + "\n")
    done = w.sql(PEOPLE + COPY, *flags, status=1)
    assert "people.csv" in done.err and "99001" in done.err and "99x00" in done.err and done.errors == 1

    w.write("people.csv", "\n".join(lines) + "\n")
    w.sql(PEOPLE + COPY, *flags)
    assert copied(w) == sorted(lines)


def scenario_a_finished_job_is_not_run_again(w: World) -> None:
    w.write("people.csv", "1,ann\n")
    flags = ["--var", "folder=.", "--checkpoint-dir", "checkpoints"]
    w.sql(PEOPLE + COPY, *flags)
    assert "not run again" in w.sql(PEOPLE + COPY, *flags).err
    assert copied(w) == ["1,ann"]


def scenario_a_bounded_job_ends_before_the_next_statement(w: World) -> None:
    w.write("people.csv", "1,ann\n")
    assert w.sql(PEOPLE + COPY + "SELECT * FROM copy;", "--var", "folder=.").out == "op,id,name\n+I,1,ann\n"


def scenario_a_failed_job_ends_the_script(w: World) -> None:
    done = w.sql(PEOPLE + "SELECT * FROM people; SELECT 1;", "--var", "folder=absent", status=1)
    assert "absent/people.csv" in done.err and not done.out


def scenario_explain_touches_nothing(w: World) -> None:
    w.write("job.sql", PEOPLE + "SHOW TABLES;" + COPY + "SELECT name FROM people WHERE id > 7;")
    done = w.millrace("explain", "job.sql", "--checkpoint-dir", "checkpoints")
    assert "copy" in done.out and "> 7" in done.out and "table name" not in done.out
    assert not (w.folder / "copy").exists() and not (w.folder / "checkpoints").exists()
    w.write("job.sql", PEOPLE + "SELECT nmae FROM people;")
    assert 'Did you mean "name"' in w.millrace("explain", "job.sql", status=2).err


def scenario_quickstart_can_be_run_twice(w: World) -> None:
    (w.folder / "sql-examples").symlink_to(ROOT / "sql-examples")
    (w.folder / "build").mkdir()
    (w.folder / "build/quickstart.db").symlink_to(w.folder / "mart.db")
    for _ in range(2):
        w.sqlite.run((ROOT / "sql-examples/quickstart/sqlite.sql").read_text())
        rows = w.millrace("run", "--output", "csv", "sql-examples/quickstart.sql").out.splitlines()
        assert len(rows) == 7
        assert '+I,1002,2025-03-03,Harbour Hostel,Bergen,"Oats, rolled",18.50' in rows
        assert "+I,1005,2025-03-05,,,Semolina,15.60" in rows
