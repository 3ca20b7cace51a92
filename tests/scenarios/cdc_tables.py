"""What the source of a YAML job reports about its tables, as the values sink prints it."""
import re
from collections import Counter

from scenario_servers import HOST, PASSWORD
from scenario_world import CHUNK_KEY, CHUNK_SIZE, RATE_LIMIT, Job, Options, World, also_on_mysql

CREATED = {"scan.binlog.newly-added-table.enabled": "true"}
ADDED = {"scan.newly-added-table.enabled": "true"}


def script(w: World, tables: str, options: Options | None = None, rules: str = "") -> str:
    source = {"type": "mysql", "hostname": HOST, "port": w.server.port, "username": "reader", "password": PASSWORD,
              "tables": tables, "server-time-zone": "UTC", **(options or {})}
    return ("source:\n" + "".join(f"  {key}: {value}\n" for key, value in source.items())
            + "sink:\n  type: values\npipeline:\n  schema.change.behavior: evolve\n" + rules)


def start(w: World, tables: str = r"shop.\.*", options: Options | None = None, rules: str = "") -> Job:
    return w.launch("yaml", script(w, tables, options, rules), ["-D", "execution.checkpointing.interval=200ms"])


def events(job: Job) -> list[str]:
    """Of all runs, cut down to `Kind table details`."""
    files = sorted(job.script.parent.glob(f"{job.script.stem}.*.out"))
    lines = [line for file in files for line in file.read_text().splitlines() if line.endswith("}")]
    noise = r"Event\{tableId=shop\.|, op=.*|, options=\(\)|\}$|schema=columns=|`"
    return [re.sub(noise, lambda match: " " if match[0].startswith("Event") else "", line) for line in lines]


def expect_events(w: World, job: Job, wanted: list[str], after: int = 0) -> None:
    w.expect(lambda: enumerate(events(job)[after:]), list(enumerate(wanted)))


def first_values(job: Job, table: str) -> list[tuple[str]]:
    """The first column of the rows that the events add up to, whatever the table's shape."""
    rows: Counter[str] = Counter()
    for event in events(job):
        if change := re.fullmatch(rf"DataChange {table}, before=\[([^],]*).*?, after=\[([^],]*).*", event):
            rows.subtract(filter(None, [change[1]]))
            assert rows[change[1]] >= 0, f"{event} retracts a row that was never emitted"
            rows.update(filter(None, [change[2]]))
        elif event in (f"TruncateTable {table}", f"DropTable {table}"):
            rows.clear()
    return [(value,) for value in rows.elements()]


@also_on_mysql
def scenario_the_seven_events_come_in_line(w: World) -> None:
    w.source.run("CREATE TABLE t (id INT PRIMARY KEY, a INT); INSERT INTO t VALUES (1, 10)")
    job = start(w).streaming()
    w.source.run("""
        ALTER TABLE t ADD b VARCHAR(5); INSERT INTO t VALUES (2, 20, 'x');
        ALTER TABLE t CHANGE a c INT, ADD INDEX (b); ALTER TABLE t MODIFY b VARCHAR(9);
        ALTER TABLE t DROP INDEX b, ENGINE = InnoDB; UPDATE t SET c = 21 WHERE id = 2;
        ALTER TABLE t DROP c; DELETE FROM t WHERE id = 2; TRUNCATE t; DROP TABLE t;
        CREATE TABLE t (k BIGINT, PRIMARY KEY (k)); INSERT INTO t VALUES (3)""")
    expect_events(w, job, [
        "CreateTable t, {id INT NOT NULL,a INT}, primaryKeys=id",
        "DataChange t, before=[], after=[1, 10]",
        "AddColumn t, addedColumns=[b VARCHAR(5)]",
        "DataChange t, before=[], after=[2, 20, x]",
        "RenameColumn t, nameMapping={a=c}",
        "AlterColumnType t, typeMapping={b=VARCHAR(9)}",
        "DataChange t, before=[2, 20, x], after=[2, 21, x]",
        "DropColumn t, droppedColumnNames=[c]",
        "DataChange t, before=[2, x], after=[]",
        "TruncateTable t",
        "DropTable t",
        "CreateTable t, {k BIGINT NOT NULL}, primaryKeys=k",
        "DataChange t, before=[], after=[3]",
    ])


DEFINITIONS = [
    """a SERIAL, b BOOL, c TINYINT(1) NOT NULL DEFAULT 0, d INTEGER(4) ZEROFILL, e INT8, f MIDDLEINT UNSIGNED, g INT1,
       h DEC(12, 3) NOT NULL, i NUMERIC, j FIXED(50), k FLOAT(7, 2), l FLOAT(10), m FLOAT(30), n DOUBLE PRECISION(8, 2),
       o REAL, p BIT, q BIT(9), r YEAR""",
    """a CHAR, b CHARACTER VARYING(7), c NATIONAL CHAR(3), d NCHAR VARCHAR(4), e NATIONAL VARCHAR(5), f LONG VARCHAR,
       g TEXT(10), h BINARY, i VARBINARY(6), j CHAR(4) CHARACTER SET binary, k LONG VARBINARY, l JSON, m SET('x'),
       n ENUM('NULL', 'y') NOT NULL, o POINT, p TIME(3), q DATETIME(0), r TIMESTAMP(6) NULL DEFAULT NULL, s DATE""",
    "a INT KEY COMMENT 'it''s NOT NULL', b INT DEFAULT NULL COMMENT 'key', c INT NOT NULL UNIQUE KEY",
    "a VARCHAR(20), `b b` INT, c INT CHECK (c IS NOT NULL), CONSTRAINT pk PRIMARY KEY USING BTREE (`b b` DESC, a(5))",
    "a INT AUTO_INCREMENT, b INT, KEY (a), CONSTRAINT PRIMARY KEY (B)",
]
ALTERATIONS = [
    "ALTER TABLE t2 DROP PRIMARY KEY, ADD CONSTRAINT PRIMARY KEY (c, b), COMMENT = 'altered'",
    "ALTER TABLE t3 CHANGE `b b` z BIGINT COMMENT 'moved' FIRST",
    "DROP INDEX `PRIMARY` ON t4",
    "ALTER TABLE t1 ADD id INT PRIMARY KEY FIRST",
]


@also_on_mysql
def scenario_ddl_gives_the_shape_that_the_server_reports(w: World) -> None:
    """One job learns each table from the log, and shows what it has learnt in a LIKE copy. Another asks the server."""
    options = {"include-comments.enabled": "true"}
    from_log = start(w, options={**options, **CREATED}).streaming()
    for n, columns in enumerate(DEFINITIONS):
        w.source.run(f"CREATE TABLE t{n} ({columns}) COMMENT 'table {n}'")
    for statement in ALTERATIONS:
        w.source.run(statement)
    for n in range(len(DEFINITIONS)):
        w.source.run(f"CREATE TABLE copy{n} LIKE t{n}")
    from_server = start(w, r"shop.copy\.*", options).streaming()
    wanted = [(event,) for event in events(from_server)]
    w.require("not every table was announced", len(wanted) == len(DEFINITIONS))
    w.require("comments are missing", "'moved'" in wanted[3][0] and "comment=altered" in wanted[2][0])
    w.expect(lambda: [(event,) for event in events(from_log) if event.startswith("CreateTable copy")], wanted)


@also_on_mysql
def scenario_ddl_during_the_snapshot(w: World) -> None:
    """It meets a table that is half read and tables that are still to come."""
    for table in "abcd":
        w.source.create_items(300, table=table)
    with w.churn(350, "a", gap_s=0.05):
        job = start(w, options={CHUNK_SIZE: 20, RATE_LIMIT: 500})
        w.wait("the snapshot does not start", lambda: len(events(job)) > 30)
        w.source.run("""
            ALTER TABLE a ADD extra INT DEFAULT 7 AFTER id; ALTER TABLE b DROP note, CHANGE qty amount INT;
            UPDATE b SET amount = -1 WHERE id = 300; TRUNCATE c; INSERT INTO c VALUES (5, 0, 0, 'new');
            DROP TABLE d; CREATE TABLE d (word CHAR(2) PRIMARY KEY); INSERT INTO d VALUES ('x')""")
        w.require("the snapshot ended too soon", "streaming from" not in job.stderr())
        job.stop().restart().streaming()
    for table, key in zip("abcd", ("id", "id", "id", "word")):
        w.expect(lambda: first_values(job, table), f"SELECT {key} FROM {table}")  # noqa: B023
    w.require("b was read in its old shape", "DataChange b, before=[], after=[300, 6, -1]" in events(job))


def scenario_tables_are_fixed_unless_an_option_adds_them(w: World) -> None:
    w.source.run("CREATE TABLE a (id INT PRIMARY KEY); CREATE TABLE b LIKE a; INSERT INTO b VALUES (1)")
    job = start(w).streaming()
    w.source.run("CREATE TABLE c LIKE a; INSERT INTO c VALUES (2); INSERT INTO a VALUES (3)")
    w.expect(lambda: first_values(job, "a"), [(3,)])
    job.stop().restart().streaming()
    w.require("no notice of the new table", '"shop.c" matches, but is not read' in job.stderr())
    job.stop().script.write_text(script(w, r"shop.\.*", {**ADDED, "tables.exclude": "shop.b"}))
    w.source.run("INSERT INTO a VALUES (4); INSERT INTO b VALUES (5); INSERT INTO c VALUES (6)")
    job.restart().streaming()
    w.source.run("INSERT INTO b VALUES (7); INSERT INTO c VALUES (8)")
    w.expect(lambda: [(table, *row) for table in "abc" for row in first_values(job, table)],
             [("a", 3), ("a", 4), ("b", 1), ("c", 2), ("c", 6), ("c", 8)])


def scenario_a_renamed_table_is_a_new_one(w: World) -> None:
    """The old name goes quiet: its target is not dropped, not even when the name is used again."""
    w.source.run("CREATE TABLE a (id INT PRIMARY KEY)")
    job = start(w, options=CREATED).streaming()
    w.source.run("""
        RENAME TABLE a TO b; INSERT INTO b VALUES (1);
        CREATE TABLE a (id INT PRIMARY KEY, n INT) SELECT 2 AS id, 3 AS n""")
    expect_events(w, job, after=1, wanted=[
        "CreateTable b, {id INT NOT NULL}, primaryKeys=id", "DataChange b, before=[], after=[1]",
        "AddColumn a, addedColumns=[n INT]", "DataChange a, before=[], after=[2, 3]",
    ])
    w.require("no warning of the rows that came with it", '"shop.b" came by a rename' in job.stderr())


def scenario_a_shadow_table_is_an_alter_when_it_is_swapped_in(w: World) -> None:
    """As gh-ost, pt-online-schema-change in both of its ways, and RDS do it. One is interrupted by a restart."""
    w.source.run("CREATE TABLE t (id INT PRIMARY KEY, a INT)")
    job = start(w, options={**CREATED, "scan.parse.online.schema.changes.enabled": "true"}).streaming()
    w.source.run("""
        CREATE TABLE _t_ghc (id INT); CREATE TABLE _t_gho LIKE t; ALTER TABLE _t_gho CHANGE a b INT;
        INSERT INTO _t_gho VALUES (1, 1); INSERT INTO t VALUES (1, 1)""")
    w.expect(lambda: first_values(job, "t"), [(1,)])
    job.stop().restart()
    w.source.run("""
        ALTER TABLE _t_gho RENAME COLUMN b TO c; RENAME TABLE t TO _t_20250301120000_del, _t_gho TO t;
        DROP TABLE _t_20250301120000_del, _t_ghc;
        CREATE TABLE __t_new (id INT NOT NULL, c INT, PRIMARY KEY (id)); ALTER TABLE __t_new ADD d INT;
        RENAME TABLE t TO _t_old, __t_new TO t; DROP TABLE _t_old;
        CREATE TABLE _t_new LIKE t; ALTER TABLE _t_new DROP c; DROP TABLE t; RENAME TABLE _t_new TO t;
        CREATE TABLE tp_7_ogt_t LIKE t; ALTER TABLE tp_7_ogt_t MODIFY d BIGINT;
        RENAME TABLE t TO tp_7_del_t, tp_7_ogt_t TO t; INSERT INTO t VALUES (2, 2)""")
    expect_events(w, job, after=1, wanted=[
        "DataChange t, before=[], after=[1, 1]", "RenameColumn t, nameMapping={a=c}",
        "AddColumn t, addedColumns=[d INT]", "DropColumn t, droppedColumnNames=[c]",
        "AlterColumnType t, typeMapping={d=BIGINT}", "DataChange t, before=[], after=[2, 2]",
    ])


def scenario_a_start_in_the_past_takes_shapes_from_the_log(w: World) -> None:
    w.source.run("CREATE TABLE quiet (id INT)")
    file, offset = w.server.position()
    w.source.run("CREATE TABLE t (id INT); INSERT INTO t VALUES (1); ALTER TABLE t ADD n INT")
    job = start(w, options={"scan.startup.mode": "specific-offset", "scan.startup.specific-offset.file": file,
                            "scan.startup.specific-offset.pos": offset})
    expect_events(w, job, ["CreateTable t, {id INT}, primaryKeys=", "DataChange t, before=[], after=[1]",
                           "AddColumn t, addedColumns=[n INT]", "CreateTable quiet, {id INT}, primaryKeys="])


def scenario_schema_changes_turned_off(w: World) -> None:
    w.source.run("CREATE TABLE t (id INT PRIMARY KEY, a INT NOT NULL, b TINYINT(1))")
    job = start(w, options={"schema-change.enabled": "false", "treat-tinyint1-as-boolean.enabled": "false"}).streaming()
    w.source.run("ALTER TABLE t DROP a, ADD c INT FIRST; INSERT INTO t VALUES (9, 1, 2); TRUNCATE t")
    w.expect(lambda: first_values(job, "t"), [(1,)])
    job.stop().restart()
    w.source.run("INSERT INTO t VALUES (9, 3, 4)")
    expect_events(w, job, ["CreateTable t, {id INT NOT NULL,a INT,b TINYINT}, primaryKeys=id",
                           "DataChange t, before=[], after=[1, null, 2]", "DataChange t, before=[], after=[3, null, 4]"])


def scenario_op_ts_and_tables_without_a_key(w: World) -> None:
    w.source.run("CREATE TABLE a (n INT NOT NULL); CREATE TABLE b (n INT); INSERT INTO a VALUES (1), (1), (2)")
    w.source.run("INSERT INTO b VALUES (3), (3)")
    rules = "transform:\n  - source-table: shop.b\n    projection: op_ts, n\n"
    job = start(w, options={"metadata.list": "op_ts", CHUNK_KEY: "shop.a:n", CHUNK_SIZE: 2}, rules=rules).streaming()
    w.source.run("DELETE FROM a LIMIT 1; SET timestamp = 1700000000; INSERT INTO b VALUES (4); SET timestamp = DEFAULT")
    w.expect(lambda: first_values(job, "a"), "SELECT n FROM a")
    w.expect(lambda: first_values(job, "b"), [(0,), (0,), (1700000000000,)])
    w.require("only b has no chunk key", re.findall(r'"shop\.(.)" has no key and no chunk', job.stderr()) == ["b"])


def scenario_bad_options(w: World) -> None:
    w.source.run("CREATE TABLE t (n INT)")
    for options, status, saying in [
        ({**CREATED, **ADDED}, 2, "exclude each other"),
        ({"metadata.list": "op_ts, colour"}, 2, 'no metadata "colour"'),
        ({"table-name": "t"}, 2, 'names its tables in "tables"'),
        ({CHUNK_KEY: "'shop.t:'"}, 2, "pattern:column"),
        ({CHUNK_KEY: "n"}, 1, "must exist and be NOT NULL"),
        ({"tables.exclude": "shop.t"}, 1, "no table matches"),
    ]:
        start(w, options=options).exits(status, saying=saying)


def scenario_server_that_stores_names_in_lower_case(w: World) -> None:
    w.only_on("mariadb")  # MySQL cannot change that once it is installed.
    w.server.restart_with("--lower-case-table-names=1")
    job = start(w, options=CREATED).streaming()
    w.source.run("CREATE TABLE Shop.Late (id INT PRIMARY KEY); ALTER TABLE LATE ADD n INT; INSERT INTO lATE VALUES (1, 2)")
    w.expect(lambda: first_values(job, "late"), [(1,)])


def scenario_either_switch_keeps_tinyint1_a_number(w: World) -> None:
    w.source.run("CREATE TABLE t (flag TINYINT(1), id INT PRIMARY KEY); INSERT INTO t VALUES (5, 1)")
    for options, shown in (({}, "true"), ({"treat-tinyint1-as-boolean.enabled": "false"}, "5"),
                           ({"jdbc.properties.tinyInt1isBit": "false"}, "5")):
        assert first_values(start(w, options={"scan.startup.mode": "snapshot", **options}).exits(0), "t") == [(shown,)]
