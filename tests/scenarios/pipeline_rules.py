"""Patterns, transforms, routes and the keys of the pipeline block, seen through the `values` sink."""
import json
import signal

from pipeline_jobs import TO_MART, catalogs, edit, events, expect_events, job_file, printed, start, target
from scenario_servers import PASSWORD
from scenario_world import CHUNK_SIZE, RATE_LIMIT, Options, World, also_on_mysql

VALUES = {"type": "values"}
ONCE = {"scan.startup.mode": "snapshot"}
SMALL = "CREATE TABLE t (id INT PRIMARY KEY, n INT, word VARCHAR(8))"


def run_once(w: World, rules: str = "", source: Options | None = None, pipeline: Options | None = None, status: int = 0):
    w.write("job.yaml", job_file(w, VALUES, {**ONCE, **(source or {})}, pipeline, rules))
    return w.millrace("run", "job.yaml", status=status)


def transform(*lines: str) -> str:
    return "transform:\n  - source-table: shop.t\n" + "".join(f"    {line}\n" for line in lines)


def scenario_patterns_and_routes(w: World) -> None:
    w.server.admin("CREATE DATABASE crm_12")
    for n, table in enumerate(("log", "Log_2024", "catalog", "tmp_1", "aa", "aaa", "`a.b`", "crm_12.customer")):
        w.source.run(f"CREATE TABLE {table} (id INT PRIMARY KEY); INSERT INTO {table} VALUES ({n})")
    w.source.run("CREATE VIEW log_view AS SELECT 1")
    source = {"tables": r"SHOP.log\.*, shop.a{1,2} ,crm_[0-9]+.customer, shop.tmp\.*, shop.a\.b", "tables.exclude": r"\.*.tmp_\d"}
    routes = r"""
route:
  - {source-table: 'crm_(\d+).(\.*)', sink-table: 'ods_$1.$2_v$1'}
  - {source-table: 'shop.log\.*', sink-table: 'ods.x_<>_$1', replace-symbol: <>}
  - {source-table: 'shop.log, shop.a\.b', sink-table: <>, replace-symbol: <>}
  - {source-table: 'shop.log', sink-table: log}
  - {source-table: 'nothing.here', sink-table: nowhere}
"""
    first = {"ods_12.customer_v12 [7]", "ods.x_log_$1 [0]", "ods.x_Log_2024_$1 [1]", "shop.aa [4]", "a.b [6]"}
    for mode, wanted in (("FIRST_MATCH", first), (None, first | {"log [0]"})):
        inserts = [event[7:] for event in events(run_once(w, routes, source, {"route-mode": mode}).out) if "INSERT" in event]
        assert sorted(inserts) == sorted(wanted), inserts
    assert "no table matches" in run_once(w, source={"tables": "shop.none"}, status=1).err


def scenario_projections(w: World) -> None:
    w.source.run(f"{SMALL}; INSERT INTO t VALUES (1, 5, 'ab')")
    cases = {
        (r"projection: \*, n * 2 AS n, 'x' tag, CAST(word AS VARCHAR(3)) AS `a b`",):
            ("{`id` INT NOT NULL,`n` INT,`word` VARCHAR(8),`tag` STRING,`a b` VARCHAR(3)}, primaryKeys=id", "[1, 10, ab, x, ab]"),
        ("projection: word, id AS k",): ("{`word` VARCHAR(8),`k` INT NOT NULL}, primaryKeys=k", "[ab, 1]"),
        (r"projection: UPPER(word) AS word, \*", "primary-keys: word, `id`", "partition-keys: word",
         "table-options: a=1,2; b = x=y", "table-options.delimiter: ;"):
            ("{`word` STRING NOT NULL,`id` INT NOT NULL,`n` INT}, primaryKeys=word;id, partitionKeys=word, options=(a=1,2, b=x=y)",
             "[AB, 1, 5]"),
        ("projection: id, __namespace_name__, __schema_name__, __table_name__ AS t, __data_event_type__ AS e, op_ts",):
            (("{`id` INT NOT NULL,`__namespace_name__` STRING,`__schema_name__` STRING,`t` STRING,`e` STRING,`op_ts` BIGINT}, "
             "primaryKeys=id"), "[1, , shop, t, +I, 0]"),
    }
    for lines, (columns, row) in cases.items():
        rules = transform(*lines) + "  - {source-table: 'shop.\\.*', projection: unused}"
        got = events(run_once(w, rules, {"metadata.list": "op_ts"}).out)
        assert got == [f"CreateTable shop.t columns={columns}", f"INSERT shop.t {row}"], got
    vendors_spelling = run_once(w, transform("projection: id, op_ts"), {"metadata-column.include-list": "op_ts"})
    assert events(vendors_spelling.out)[1] == "INSERT shop.t [1, 0]"


def scenario_functions_of_flink_cdc_and_the_time_zone(w: World) -> None:
    w.source.run("""CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NULL, day DATE, doc TEXT);
                    INSERT INTO t VALUES (1, '2024-02-28 20:00:00', '2024-02-28', '{ "a": 1 }')""")
    rules = transform("projection: >", "  id, DATE_FORMAT_TZ(at, 'HH', 'Asia/Tokyo') a, DATE_ADD(`day`, 2) b,",
                      "  DATE_FORMAT(`day`, 'MM/dd') c, CAST(at AS TIMESTAMP(0)) d, TO_BASE64(FROM_BASE64_BINARY('/wA=')) e,",
                      "  PARSE_JSON(doc) f, TRY_PARSE_JSON('{') g, DATE_ADD(at, 1) h,",
                      "  DATE_FORMAT_TZ(CAST(at AS TIMESTAMP), 'HH XXX', 'Asia/Tokyo') i")
    done = run_once(w, rules, pipeline={"local-time-zone": "Asia/Shanghai", "execution.runtime-mode": "BATCH", "parallelism": 2})
    assert events(done.out)[1] == ('INSERT shop.t [1, 05, 2024-03-01, 02/28, 2024-02-29T04:00, /wA=, {"a":1}, null, 2024-03-01, '
                                   '04 +09:00]')


def scenario_what_only_binding_can_tell(w: World) -> None:
    w.source.run(f"{SMALL}; INSERT INTO t VALUES (1, 5, 'ab')")
    for line, complaint in {
        "projection: id, wrod": 'there is no column "wrod"',
        "projection: word": 'leaves out column "id" of the primary key',
        "projection: id, op_ts": "metadata.list: op_ts",
        "filter: n + 1": "must be a condition",
        "primary-keys: key": 'primary key "key" is not a column',
        "projection: id, CAST(word AS INT) AS w": "'ab'",
    }.items():
        said = run_once(w, transform(line), status=1).err
        assert complaint in said and 'table "shop.t"' in said, said
    assert ":15:21: error:" in run_once(w, transform("projection: id, wrod"), status=1).err


def scenario_a_row_that_fails_can_be_set_aside(w: World) -> None:
    w.source.run(f"{SMALL}; INSERT INTO t VALUES (1, 5, 'ab'), (2, NULL, '7'), (3, 6, '8')")
    w.write("job.yaml", job_file(w, VALUES, ONCE, rules=transform("projection: n, CAST(word AS INT) AS w", "primary-keys: n")))
    done = w.millrace("run", "-D", "execution.dead-letter.path=dead.json", "job.yaml")
    assert events(done.out)[1:] == ["INSERT shop.t [6, 8]"]
    letters = [json.dumps(json.loads(line)) for line in (w.folder / "dead.json").read_text().splitlines()]
    assert len(letters) == 2 and "'ab'" in letters[0] and "key column" in letters[1], letters
    assert json.loads(letters[0])["table"].startswith("shop."), letters


@also_on_mysql
def scenario_a_filter_tests_both_images(w: World) -> None:
    w.source.run(SMALL)
    rules = (r"projection: id, n * 10 AS n, __data_event_type__ AS op", "filter: n > 10 AND word IS NULL AND __table_name__ = 't'")
    hard = start(w, VALUES, rules=transform(*rules))
    soft = start(w, VALUES, rules=transform(*rules, "converter-after-transform: SOFT_DELETE"))
    hard.streaming()
    soft.streaming()
    w.source.run("""INSERT INTO t VALUES (1, 0, NULL); UPDATE t SET n = 1; UPDATE t SET n = 2; UPDATE t SET n = 3;
                    UPDATE t SET word = 'no'; UPDATE t SET word = NULL; DELETE FROM t""")
    wanted = ["CreateTable shop.t columns={`id` INT NOT NULL,`n` INT,`op` STRING}, primaryKeys=id",
              "INSERT shop.t [1, 20, +I]", "UPDATE shop.t [1, 20, -U] [1, 30, +U]", "DELETE shop.t [1, 30, -D]",
              "INSERT shop.t [1, 30, +I]", "DELETE shop.t [1, 30, -D]"]
    expect_events(w, hard, wanted)
    expect_events(w, soft, [event.replace("DELETE", "INSERT") for event in wanted])


def scenario_a_transform_is_bound_again(w: World) -> None:
    """A column that is not projected changes nothing, and one that is named cannot go."""
    w.source.run(SMALL)
    job = start(w, VALUES, None, {"schema.change.behavior": "evolve"}, transform("projection: id, n + 1 AS m")).streaming()
    w.source.run("""ALTER TABLE t DROP word, ADD other INT FIRST; ALTER TABLE t MODIFY n BIGINT;
                    INSERT INTO t VALUES (0, 1, 4000000000)""")
    wanted = ["CreateTable shop.t columns={`id` INT NOT NULL,`m` INT}, primaryKeys=id", "AlterColumnType shop.t {m=BIGINT}",
              "INSERT shop.t [1, 4000000001]"]
    expect_events(w, job, wanted)
    job.stop()
    w.source.run("UPDATE t SET n = 1; ALTER TABLE t RENAME COLUMN n TO k; UPDATE t SET k = 2")
    job.restart().exits(1, saying='table "shop.t": there is no column "n"')
    edit(job, "n + 1", "k + 1").restart()
    w.expect(lambda: [(event,) for event in set(printed(job))],  # The failed run's last row may be printed again.
             [(event,) for event in [*wanted, "UPDATE shop.t [1, 4000000001] [1, 2]", "UPDATE shop.t [1, 2] [1, 3]"]])


def scenario_shards_keep_their_rows_apart_by_name(w: World) -> None:
    for table in ("t1", "t2"):
        w.source.create_items(3, table=table)
    start(w, target(w, "postgres").options, rules=r"""
transform:
  - source-table: shop.t\d
    projection: __table_name__ AS shard, id, qty % 2 AS odd, __data_event_type__ AS op
    primary-keys: shard, id, odd
    converter-after-transform: SOFT_DELETE
route: [{source-table: 'shop.\.*', sink-table: everything}]
""").streaming()
    w.source.run("DELETE FROM t1 WHERE id = 1; UPDATE t2 SET qty = 3 WHERE id = 2")
    w.expect(w.postgres.query("SELECT * FROM public.everything"),
             [("t1", 1, 1, "-D"), ("t1", 2, 0, "+I"), ("t1", 3, 1, "+I"), ("t2", 1, 1, "+I"), ("t2", 2, 1, "+U"), ("t2", 3, 1, "+I")])


def scenario_a_job_resumes_after_its_rules_are_edited(w: World) -> None:
    w.source.create_items(3)
    w.source.create_items(2, table="later")
    source = {"tables": "shop.items", "scan.newly-added-table.enabled": "true"}
    job = start(w, target(w, "postgres").options, source, rules=TO_MART).streaming()
    w.expect(w.postgres.query("SELECT * FROM mart.items"))
    job.stop()
    w.postgres.run("DELETE FROM mart.items WHERE id = 1")  # A second snapshot would bring it back.
    w.source.run("UPDATE items SET qty = 0 WHERE id = 2")
    edit(job, "shop.items", "shop.items, shop.later")
    edit(job, "route:", "transform: [{source-table: shop.items, projection: '*, -id AS opposite'}]\n"
                        "route:\n  - {source-table: shop.items, sink-table: mart.second}").restart()
    w.expect(w.postgres.query("SELECT * FROM mart.later"), "SELECT * FROM later")
    w.expect(w.postgres.query("SELECT id, qty, opposite FROM mart.items"), [(2, 0, -2), (3, 3, None)])
    assert '"mart.second", which gets only its later changes' in job.stderr()


def scenario_a_target_that_is_routed_to_again_catches_up(w: World) -> None:
    w.source.create_items(1)
    job = start(w, target(w, "postgres").options, rules=TO_MART).streaming().stop()
    edit(job, "mart.<>", "other.<>").restart()
    w.source.run("ALTER TABLE items ADD extra INT; UPDATE items SET extra = 1")
    w.expect(w.postgres.query("SELECT * FROM other.items"))
    edit(job.stop(), "other.<>", "mart.<>").restart()
    w.source.run("UPDATE items SET extra = 2")
    w.expect(w.postgres.query("SELECT * FROM mart.items"))


def scenario_a_stored_catalog_lends_its_login(w: World) -> None:
    w.source.create_items(3)
    w.millrace("--catalog", "defs.db", stdin=catalogs(w).replace(PASSWORD, "${secret_values.pw}").replace("'reader'", "'nobody'"))
    job = """
source: {type: mysql, using.built-in-catalog: src, username: reader, tables: shop.items, scan.startup.mode: snapshot}
sink: {type: hologres, using.built-in-catalog: dw}
"""
    w.write("job.yaml", job)
    flags = ("--catalog", "defs.db", "--var", f"pw={PASSWORD}")
    w.millrace("run", *flags, "job.yaml")
    w.expect_copy(w.postgres, "SELECT * FROM shop.items")
    w.write("job.yaml", job.replace("dw", "mart"))
    assert 'catalog "mart" is of type mysql' in w.millrace("run", *flags, "job.yaml", status=2).err


def scenario_values_prints_as_flink_cdc_does(w: World) -> None:
    w.source.run(f"{SMALL}; INSERT INTO t VALUES (1, NULL, 'ab')")
    assert run_once(w).out == (
        "CreateTableEvent{tableId=shop.t, schema=columns={`id` INT NOT NULL,`n` INT,`word` VARCHAR(8)}, primaryKeys=id, options=()}\n"
        "DataChangeEvent{tableId=shop.t, before=[], after=[1, null, ab], op=INSERT, meta=()}\n")
    for options, wanted in (({"print.enabled": "false"}, []), ({"exclude.schema.changes": "create"}, ["INSERT shop.t [1, null, ab]"])):
        w.write("job.yaml", job_file(w, {**VALUES, **options}, ONCE))
        assert events(w.millrace("run", "job.yaml").out) == wanted


def scenario_the_job_goes_by_its_name(w: World) -> None:
    w.source.create_items(1000)
    for name in ("nightly copy", None):
        job = start(w, VALUES, {**ONCE, RATE_LIMIT: 5, CHUNK_SIZE: 2}, {"name": name})
        w.wait("no table was announced", lambda job=job: printed(job))
        assert f"{name or 'Flink CDC Pipeline Job'} was stopped" in job.end(signal.SIGTERM, 128 + signal.SIGTERM).stderr()


def scenario_messages_use_the_name_of_the_source(w: World) -> None:
    w.source.run(SMALL)
    w.write("job.yaml", job_file(w, VALUES, {"name": "the shop", "tables": "shop.none"}))
    assert 'source "the shop"' in w.millrace("run", "job.yaml", status=1).err
