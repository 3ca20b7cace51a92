"""SET, RESET, and the statements that run no job."""
from scenario_world import World

ORDERS = """CREATE TABLE orders (
  id BIGINT COMMENT 'the key', price DECIMAL(10, 2), ts TIMESTAMP(3), doubled AS price * 2,
  origin STRING METADATA FROM 'table_name' VIRTUAL,
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND, PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'mysql-cdc', 'password' = 'hunter2');
"""
EPOCH = "SELECT CAST(TO_TIMESTAMP_LTZ(0, 3) AS STRING);"


def rows(w: World, script: str, *flags: str) -> list[str]:
    return [line.removeprefix("+I,") for line in w.sql(script, *flags).out.splitlines() if line.startswith("+I,")]


def scenario_set_overrides_the_flag_and_reset_returns_to_it(w: World) -> None:
    paris = "SET 'table.local-time-zone' = 'Europe/Paris';"
    script = EPOCH + paris + EPOCH + "RESET 'table.local-time-zone';" + EPOCH + paris + "RESET;" + EPOCH
    hours = [row[11:13] for row in rows(w, script, "-D", "table.local-time-zone=Asia/Tokyo")]
    assert hours == ["09", "01", "09", "09"]


def scenario_the_time_zone_is_the_systems(w: World) -> None:
    assert "1970-01-01 05:30:00" in w.millrace(stdin=EPOCH, env={"TZ": "Asia/Kolkata"}).out


def scenario_set_lists_the_settings_without_secrets(w: World) -> None:
    script = "SET 'execution.runtime-mode' = 'batch'; SET execution.type = streaming; SET 'my.password' = 'hunter2'; SET;"
    assert rows(w, script) == ["execution.runtime-mode,streaming", "my.password,******"]


def scenario_settings_take_variables(w: World) -> None:
    w.sql("SET 'state.checkpoints.dir' = 'file://${root}/c'; SELECT 1;", "--var", f"root={w.folder}")
    assert any((w.folder / "c").iterdir())


def scenario_the_checkpoint_flag_overrides_the_script(w: World) -> None:
    done = w.sql("SET 'execution.checkpointing.dir' = 'hdfs:///flink'; SELECT 1;", "--checkpoint-dir", "c")
    assert "overridden by --checkpoint-dir" in done.err and any((w.folder / "c").iterdir())


def scenario_settings_without_effect_get_one_notice(w: World) -> None:
    for key, words in {
        "taskmanager.memory.process.size": '"taskmanager.memory.process.size" has no effect',
        "table.exec.mini-batch.size": '"table.exec.mini-batch.size" has no effect',
        "my.own.key": 'unknown setting "my.own.key"',
        "paralelism.default": 'did you mean "parallelism.default"',
        "execution.checkpointing.intervall": 'did you mean "execution.checkpointing.interval"',
    }.items():
        done = w.sql(f"SET '{key}' = '1'; SET '{key}' = '2'; SELECT 1;")
        assert words in done.err and done.err.count("notice:") == 1, done


def scenario_a_remote_folder_for_savepoints_does_not_stop_a_job(w: World) -> None:
    done = w.sql("SET 'state.savepoints.dir' = 's3://bucket/path'; SELECT 42;")
    assert "+I,42" in done.out and "only a Flink cluster" in done.err, done


def scenario_settings_that_would_change_results_are_refused(w: World) -> None:
    for key, value, words in (
        ("table.sql-dialect", "hive", "table.sql-dialect"),
        ("table.exec.legacy-cast-behaviour", "ENABLED", "legacy-cast-behaviour"),
        ("table.exec.emit.early-fire.enabled", "true", "early-fire"),
        ("state.checkpoints.dir", "s3://bucket/path", "s3://"),
        ("execution.savepoint.path", "hdfs://savepoint-1", "hdfs://"),
        ("execution.checkpointing.interval", "soon", "duration"),
        ("parallelism.default", "0", "from 1 to 128"),
        ("table.local-time-zone", "Mars/Olympus", "Mars/Olympus"),
    ):
        done = w.sql(f"\nSET '{key}' = '{value}';", status=2)
        assert done.err.startswith("job.sql:2:") and words in done.err, done


def scenario_batch_mode_refuses_an_unbounded_source(w: World) -> None:
    script = "CREATE TABLE t (n INT) WITH ('connector' = 'datagen'); SELECT * FROM t;"
    assert "batch mode" in w.sql(script, "-D", "execution.runtime-mode=BATCH", status=2).err


def scenario_show_and_use(w: World) -> None:
    script = ORDERS + """CREATE VIEW cheap AS SELECT id FROM orders WHERE price < 1;
        SHOW TABLES; SHOW TABLES LIKE 'o%'; SHOW VIEWS; CREATE DATABASE other; USE other;
        SHOW CURRENT DATABASE; SHOW TABLES; SHOW DATABASES; SHOW CATALOGS; SHOW FUNCTIONS LIKE 'UPP%';
        SHOW FUNCTIONS ILIKE 'avg';"""
    assert rows(w, script) == ["cheap", "orders", "orders", "cheap", "other", "default_database", "other",
                               "default_catalog", "UPPER", "AVG"]


def scenario_describe(w: World) -> None:
    assert rows(w, ORDERS + "DESCRIBE orders; CREATE VIEW v AS SELECT 1 AS one; DESC v;") == [
        "id,BIGINT,FALSE,PRI(id),,,the key",
        'price,"DECIMAL(10, 2)",TRUE,,,,',
        "ts,TIMESTAMP(3),TRUE,,,ts - INTERVAL '5' SECOND,",
        'doubled,"DECIMAL(21, 2)",TRUE,,AS price * 2,,',
        "origin,STRING,TRUE,,METADATA FROM 'table_name' VIRTUAL,,",
        "one,INT,FALSE,,,",
    ]


def scenario_show_create_hides_the_password(w: World) -> None:
    shown = w.sql(ORDERS + "SHOW CREATE TABLE orders;", "--output", "table").out
    assert shown.startswith("CREATE TABLE") and "'password' = '******'" in shown and "hunter2" not in shown


def scenario_explain_statement_runs_nothing(w: World) -> None:
    script = """CREATE TABLE target (n INT) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'csv');
                EXPLAIN INSERT INTO target VALUES (1);"""
    assert "target" in w.sql(script, "--output", "table").out and not (w.folder / "out").exists()


def scenario_java_is_noticed_until_it_is_needed(w: World) -> None:
    script = "ADD JAR 'udf.jar'; CREATE FUNCTION shout AS 'com.example.Shout'; SELECT 1 AS n;"
    done = w.sql(script)
    assert done.out == "op,n\n+I,1\n" and done.err.count("notice:") == 2
    assert "Flink" in w.sql(script + "SELECT shout('a');", status=2).err.split("error:")[1]


def scenario_quit_ends_a_script(w: World) -> None:
    assert rows(w, "SELECT 1; QUIT; SELECT 2;") == ["1"]


def scenario_exists_over_no_rows_is_false_in_batch_mode(w: World) -> None:
    outcome = w.sql("""SET 'execution.runtime-mode' = 'batch';
        CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1',
                                     'fields.n.end' = '2');
        SELECT n, EXISTS (SELECT 1 FROM t WHERE n > 5) AS found FROM t WHERE EXISTS (SELECT 1 FROM t) ORDER BY n""")
    assert outcome.out == "op,n,found\n+I,1,FALSE\n+I,2,FALSE\n"
