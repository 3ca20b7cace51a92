"""`run --on`, against a real Flink cluster with two task managers."""
import itertools
import re
import signal

import main_job
from flink_cluster import FlinkCluster
from scenario_servers import HOST, PASSWORD
from scenario_world import items, table_ddl


def on_cluster(w):
    w.postgres_server.admit_java()
    return ["--on", w.shared(FlinkCluster).address, "-D", f"execution.checkpointing.savepoint-dir=file://{w.folder}"]


def job_id(w, process):
    w.wait("the job was not submitted", lambda: process.says("runs on the cluster as job"))
    return re.findall(r"as job (\w+)", process.stderr())[0]


def job_count(w):
    return len(w.shared(FlinkCluster).get("/jobs")["jobs"])


def changing_orders(w):
    numbers, session = itertools.count(1), w.source.session()

    def change():
        n = next(numbers)
        session.run(f"REPLACE INTO orders VALUES ({n * 7 % 300}, {n % 5}, 'N{n}', {n % 99}.5, '2025-01-02 03:04:05.678');"
                     f"UPDATE orders SET customer_id = {n % 4} WHERE id = {n * 11 % 300};"
                     f"DELETE FROM orders WHERE id = {n * 13 % 300}")

    return w.repeating(change, gap_s=0.05)


def stop_with_savepoint(w, process):
    outcome = process.terminate(signal.SIGINT)
    assert outcome.status == 0, outcome.err
    savepoint = re.findall(r"stopped with savepoint file:(\S+)", outcome.err)[0]
    assert (w.folder / savepoint / "_metadata").exists()
    return savepoint


def scenario_the_main_job_runs_unchanged(w):
    main_job.create_tables(w)
    main_job.add_orders(w, 4, 2000)
    flags = [*w.server_variables("mysql", "postgres"), *on_cluster(w), "-D", "parallelism.default=2"]
    process = w.spawn("run", main_job.PATH, *flags)
    job = job_id(w, process)
    main_job.expect_join(w)
    with changing_orders(w):
        w.wait("no change arrived", lambda: w.postgres.rows("SELECT 1 FROM enriched_orders WHERE status = 'N3'"))
    main_job.expect_join(w)

    cluster = w.shared(FlinkCluster)
    vertex = cluster.get(f"/jobs/{job}")["vertices"][0]["id"]
    assert len(cluster.get(f"/jobs/{job}/vertices/{vertex}/taskmanagers")["taskmanagers"]) == 2
    stop_with_savepoint(w, process)
    w.wait("the job did not end", lambda: cluster.get(f"/jobs/{job}")["state"] == "FINISHED")


def scenario_the_main_job_is_handed_over_in_mid_stream(w):
    main_job.create_tables(w)
    main_job.add_orders(w, 4, 2000)
    cluster_flags = on_cluster(w)
    here = main_job.start(w)
    w.wait("the job did not begin streaming", lambda: here.says("streaming from"))
    with changing_orders(w):
        w.wait("no change arrived", lambda: w.postgres.rows("SELECT 1 FROM enriched_orders WHERE status LIKE 'N_'"
                                                            " AND status <> 'NEW'"))
        assert here.terminate().status == 0
        w.source.run("DELETE FROM orders WHERE id = 1000")
        w.postgres.run("UPDATE enriched_orders SET city = 'a snapshot would undo this' WHERE id = 1999")
        there = main_job.start(w, *cluster_flags)
        job_id(w, there)
        w.wait("the delete did not arrive", lambda: not w.postgres.rows("SELECT 1 FROM enriched_orders WHERE id = 1000"))
    w.expect(w.postgres.query(f"{main_job.TARGET} WHERE id <> 1999"), f"{main_job.JOIN} WHERE o.id <> 1999")
    assert w.postgres.rows("SELECT city FROM enriched_orders WHERE id = 1999") == [("a snapshot would undo this",)]
    stop_with_savepoint(w, there)


def scenario_a_query_prints_what_it_prints_here(w):
    script = """
        SET 'table.local-time-zone' = 'Asia/Shanghai';
        CREATE VIEW numbers (n) AS VALUES (1), (2), (3);
        SELECT n, n, 'é"' || CAST(n AS STRING), CAST(n AS DECIMAL(9, 2)) * 100, n / 3e0, CAST(NULL AS INT), x'00ff',
               DATE '2025-01-02', TIME '03:04:05', TIMESTAMP '2025-01-02 03:04:05.600', TO_TIMESTAMP_LTZ(n, 3),
               ARRAY[TO_TIMESTAMP_LTZ(n, 3)], MAP['k', TO_TIMESTAMP_LTZ(n, 3)], ROW(TO_TIMESTAMP_LTZ(n, 3), TRUE)
        FROM numbers WHERE n != 2;
        SELECT COUNT(*) FROM numbers;"""
    here, there = (w.sql(script, *flags).out.splitlines() for flags in ([], on_cluster(w)))
    assert there[:4] == here[:4], (there, here)
    assert there[4:] == ["+I,1", "-U,1", "+U,2", "-U,2", "+U,3"]


def scenario_vendor_tables_run_as_apaches(w):
    w.source.create_items(20)
    w.postgres.create_items()
    w.mysql.create_items()
    login = {"connector": "mysql", "hostname": HOST, "port": w.server.port, "password": PASSWORD, "table-name": "items"}
    source = {**login, "username": "reader", "database-name": "shop", "server-id": "6001-6009", "server-time-zone": "UTC",
              "lookup.cache.strategy": "LRU", "lookup.cache.ttl": "1s", "connect.timeout": "20s",
              "connect.max-retries": 2, "connection.pool.size": 5, "heartbeat.interval": "5s",
              "chunk-key.even-distribution.factor.upper-bound": 900, "scan.snapshot.fetch.size": 10,
              "scan.incremental.snapshot.chunk.size": 7, "scan.incremental.snapshot.backfill.skip": "false",
              "scan.incremental.snapshot.unbounded-chunk-first.enabled": "true", "use.legacy.json.format": "true",
              "scan.parse.online.schema.changes.enabled": "false", "scan.newly-added-table.enabled": "false",
              "scan.read-changelog-as-append-only.enabled": "false", "jdbc.properties.useSSL": "false"}
    hologres = {"connector": "hologres", "endpoint": f"{HOST}:{w.postgres_server.port}", "dbname": "mart",
                "tablename": "items", "username": "writer", "password": PASSWORD, "jdbcWriteFlushInterval": 100,
                "jdbcWriteBatchSize": 5, "jdbcRetryCount": 2, "mutatetype": "insertOrUpdate"}
    path = w.write("job.sql", ";\n".join([
        table_ddl("src", items(), source),
        table_ddl("dw", items(), hologres),
        table_ddl("copy", items(), {**login, "username": "writer", "database-name": "mart"}),
        "CREATE VIEW timed AS SELECT id, PROCTIME() AS pt FROM src",
        "BEGIN STATEMENT SET",
        "INSERT INTO dw SELECT src.* FROM timed JOIN src FOR SYSTEM_TIME AS OF timed.pt ON src.id = timed.id",
        "INSERT INTO copy SELECT * FROM src /*+ OPTIONS('server-id' = '6010-6019') */",
        "END;"]))
    process = w.spawn("run", path, *on_cluster(w))
    job_id(w, process)
    w.expect_copy(w.postgres)
    w.expect_copy(w.mysql)
    stop_with_savepoint(w, process)


def scenario_a_failure_is_reported_by_its_root_cause(w):
    w.write("in.csv", "1\nseven\n")
    outcome = w.sql(f"""
        CREATE TABLE src (n INT) WITH ('connector' = 'filesystem', 'path' = '{w.folder}/in.csv', 'format' = 'csv');
        CREATE TABLE dst (n INT) WITH ('connector' = 'blackhole');
        INSERT INTO dst SELECT * FROM src;""", *on_cluster(w), status=1)
    assert outcome.errors == 1 and 'NumberFormatException: For input string: "seven"' in outcome.err


def scenario_nothing_is_submitted_if_flink_refuses_a_later_job(w):
    flags = on_cluster(w)
    before = job_count(w)
    outcome = w.sql("""
        CREATE TABLE dst (n INT) WITH ('connector' = 'blackhole');
        INSERT INTO dst VALUES (1);
        CREATE TABLE src (n INT) WITH ('connector' = 'jdbc', 'url' = 'jdbc:mariadb://db/shop', 'table-name' = 't',
                                       'username' = 'u', 'password' = 'hunter2');
        INSERT INTO dst SELECT * FROM src;""", *flags, status=2)
    assert "job.sql:6" in outcome.err and "jdbc:mariadb" in outcome.err and "hunter2" not in outcome.err
    assert job_count(w) == before
