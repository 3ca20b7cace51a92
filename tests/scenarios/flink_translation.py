"""What `explain --on` makes of a job, and what it refuses. tests/cluster/flink.py runs the result on Flink."""
import signal

import main_job
from scenario_servers import HOST, free_port

MYSQL = """CREATE TABLE items (id INT, name STRING, pt AS PROCTIME(), PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'mysql', 'hostname' = 'db', 'port' = '3307', 'username' = 'u', 'password' = 'hunter2',
  'database-name' = 'shop', 'table-name' = 'items', 'server-id' = '7', 'jdbc.properties.useSSL' = 'false',
  'lookup.cache.strategy' = 'LRU', 'sink.buffer-flush.max-rows' = '5');
"""
HOLOGRES = """CREATE TABLE dw (id INT, name STRING, PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'hologres', 'endpoint' = 'holo', 'dbname' = 'mart', 'tablename' = 'ods.items', 'username' = 'u',
  'password' = '${secret_values.pw}', 'jdbcWriteBatchSize' = '9', 'jdbcWriteFlushInterval' = '250',
  'connection.ssl.mode' = 'require');
"""


def translate(w, script, *flags, status=0, name="job.sql"):
    w.write(name, script)
    return w.millrace("explain", "--on", f"flink://{HOST}:{free_port()}", "--var", "pw=hunter2", *flags, name,
                      status=status)


def definition(script, name):
    """The options of a table in a translated script."""
    text = script.split(f"CREATE TEMPORARY TABLE {name} (")[1].split(");")[0].split("WITH (")[1]
    return dict(line.strip(" ,'").split("' = '") for line in text.strip().splitlines())


def scenario_each_use_of_a_table_gets_its_own_connector(w):
    out = translate(w, MYSQL + HOLOGRES + """
        CREATE VIEW named AS SELECT * FROM default_database.items /*+ OPTIONS('server-id' = '8') */ WHERE name != '!=';
        INSERT INTO dw SELECT n.id, items.name FROM named n JOIN items FOR SYSTEM_TIME AS OF n.pt ON items.id = n.id;
        """).out
    assert "hunter2" not in out
    login = {"username": "u", "password": "******"}
    assert definition(out, "`items`") == {
        "connector": "mysql-cdc", "hostname": "db", "port": "3307", **login, "database-name": "shop",
        "table-name": "items", "server-id": "8", "jdbc.properties.useSSL": "false"}
    assert definition(out, "use2.`items`") == {
        "connector": "jdbc", "url": "jdbc:mysql://db:3307/shop?useSSL=false", **login, "table-name": "items",
        "lookup.cache": "PARTIAL", "lookup.partial-cache.max-rows": "100000",
        "lookup.partial-cache.expire-after-write": "10000 ms", "sink.buffer-flush.max-rows": "5"}
    assert definition(out, "`dw`") == {
        "connector": "jdbc", "url": "jdbc:postgresql://holo:80/mart?sslmode=require", **login,
        "table-name": "ods.items", "sink.buffer-flush.max-rows": "9", "sink.buffer-flush.interval": "250 ms"}
    assert "CREATE TEMPORARY VIEW `named` AS\nSELECT * FROM `items` WHERE name <> '!=';" in out
    assert "FROM `named` n JOIN use2.`items` FOR SYSTEM_TIME" in out
    assert "SET 'execution.checkpointing.interval' = '1 s';" in out


def scenario_settings_follow_the_script(w):
    out = translate(w, """SET 'parallelism.default' = '2'; SET 'table.dml-sync' = 'true'; SELECT 1;
                          RESET 'parallelism.default'; SELECT 2;""").out
    assert out.index("SET 'parallelism.default' = '2'") < out.index("SELECT 1") < out.index("RESET 'parallelism")
    assert "dml-sync" not in out


def scenario_what_flink_lacks_is_refused_by_name(w):
    def copy_with(source="", sink=""):
        hints = [f"/*+ OPTIONS({options}) */" if options else "" for options in (sink, source)]
        return MYSQL + HOLOGRES + "INSERT INTO dw {} SELECT id, name FROM items {};".format(*hints)

    sqlite = "CREATE TABLE t (id INT) WITH ('connector' = 'jdbc', 'url' = 'jdbc:sqlite:t.db', 'table-name' = 't');"
    for script, name in {
        copy_with(source="'scan.bounded.mode' = 'latest-offset'"): "scan.bounded.mode",
        copy_with(source="'scan.rate-limit.records-per-second' = '5'"): "scan.rate-limit",
        copy_with(sink="'mutatetype' = 'insertOrIgnore'"): "insertOrIgnore",
        copy_with(sink="'sink.check-and-put.column' = 'name'"): "check-and-put",
        "SET 'execution.dead-letter.path' = 'bad.jsonl';" + copy_with(): "dead-letter",
        sqlite + "SELECT * FROM t;": "SQLite",
    }.items():
        outcome = translate(w, script, status=2)
        assert name in outcome.err and "Flink" in outcome.err and outcome.out == "", outcome
    yaml = "source: {type: mysql, hostname: db, username: u, password: p, tables: a.b}\nsink: {type: values}\n"
    assert "YAML" in translate(w, yaml, status=2, name="job.yaml").err


def scenario_a_bad_or_absent_gateway_is_one_error(w):
    w.write("job.sql", "SELECT 1;")
    for address in ("http://host", "flink://", "flink://host:0", "flink://user@host", "flink://host/path"):
        assert "flink://HOST[:PORT]" in w.millrace("run", "--on", address, "job.sql", status=2).err
    outcome = w.millrace("run", "--on", f"flink://{HOST}:{free_port()}", "job.sql", status=1)
    assert outcome.errors == 1 and "cannot reach" in outcome.err


def hand_over(w, path, *flags, status=0):
    return w.millrace("explain", path, "--on", f"flink://{HOST}:{free_port()}", "--checkpoint-dir", "checkpoints",
                      *flags, status=status)


def scenario_a_stopped_job_is_handed_over_at_its_position(w):
    main_job.create_tables(w)
    variables = w.server_variables("mysql", "postgres")
    job = main_job.start(w)
    w.wait("the job did not begin streaming", lambda: job.says("streaming from"))
    main_job.expect_join(w)
    job.terminate(signal.SIGKILL)
    assert "not stopped cleanly" in hand_over(w, main_job.PATH, *variables, status=2).err

    job = main_job.start(w)
    w.wait("the job did not begin streaming", lambda: job.says("streaming from"))
    assert job.terminate().status == 0
    file, offset = w.source.rows("SHOW MASTER STATUS")[0][:2]
    options = definition(hand_over(w, main_job.PATH, *variables).out, "`orders`")
    assert options["scan.startup.mode"] == "specific-offset"
    assert options["scan.startup.specific-offset.file"] == file
    assert options["scan.startup.specific-offset.pos"] == str(offset)


def scenario_a_job_with_other_state_is_not_handed_over(w):
    source = "CREATE TABLE t (n INT) WITH ('connector' = 'datagen');"
    for query, cause in (("SELECT COUNT(*) FROM t GROUP BY n", "cannot hand over"), ("SELECT n FROM t", "in the middle")):
        folder = w.write(f"{len(query)}/job.sql", f"{source} {query};").parent
        flags = [folder / "job.sql", "--checkpoint-dir", folder / "checkpoints"]
        w.millrace("run", *flags, "-D", "debug.stop-after-batches=1")
        assert cause in w.millrace("explain", *flags, "--on", f"flink://{HOST}:{free_port()}", status=2).err
