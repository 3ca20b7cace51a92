"""The tables that a pipeline's hologres sink creates, on PostgreSQL: their types, properties and partitions."""
from pipeline_jobs import TO_MART, edit, job_file, start, target
from scenario_world import Options, World

STRATEGY = "sink.type-normalize-strategy"
ONCE = {"scan.startup.mode": "snapshot"}
INSTANT = "timestamp with time zone"

# A value; its column under STANDARD, BROADEN and ONLY_BIGINT_OR_TEXT; and how it reads under the last.
TYPES = [
    ("CAST('ab' AS CHAR(2))", "character(2)", "text", "text", "ab"),
    ("CAST('ab' AS VARCHAR(10485760))", "character varying(10485760)", "text", "text", "ab"),
    ("CAST('ab' AS VARCHAR(10485761))", "text", "text", "text", "ab"),
    ("CAST('ab' AS STRING)", "text", "text", "text", "ab"),
    ("TRUE", "boolean", "boolean", "text", "TRUE"),
    ("CAST(X'00FF' AS BINARY(2))", "bytea", "bytea", "text", "AP8="),
    ("CAST(X'00FF' AS VARBINARY(9))", "bytea", "bytea", "text", "AP8="),
    ("CAST(-128 AS TINYINT)", "smallint", "bigint", "bigint", -128),
    ("CAST(2 AS SMALLINT)", "smallint", "bigint", "bigint", 2),
    ("3", "integer", "bigint", "bigint", 3),
    ("4000000000", "bigint", "bigint", "bigint", 4000000000),
    ("CAST(1.5 AS DECIMAL(10, 3))", "numeric(10,3)", "numeric(10,3)", "text", "1.500"),
    ("CAST(1.5 AS FLOAT)", "real", "double precision", "text", "1.5"),
    ("1e20", "double precision", "double precision", "text", "1.0E20"),
    ("DATE '2024-02-29'", "date", "date", "text", "2024-02-29"),
    ("TIME '23:59:59'", "time without time zone", "time without time zone", "text", "23:59:59"),
    ("TIMESTAMP '2024-02-29 01:02:03.250'", "timestamp without time zone", "timestamp without time zone", "text",
     "2024-02-29 01:02:03.250"),
    ("TO_TIMESTAMP_LTZ(0, 3)", INSTANT, INSTANT, "text", "1970-01-01 08:00:00.000"),
    ("ARRAY[1, 2]", "integer[]", "bigint[]", "bigint[]", [1, 2]),
    ("ARRAY[4000000000]", "bigint[]", "bigint[]", "bigint[]", [4000000000]),
    ("ARRAY[CAST(1.5 AS FLOAT)]", "real[]", "double precision[]", "text[]", ["1.5"]),
    ("ARRAY[1e0]", "double precision[]", "double precision[]", "text[]", ["1.0"]),
    ("ARRAY[TRUE, NULL]", "boolean[]", "boolean[]", "text[]", ["TRUE", None]),
    ("CAST(ARRAY['a'] AS ARRAY<CHAR(1)>)", "character(1)[]", "text[]", "text[]", ["a"]),
    ("CAST(ARRAY['a\"'] AS ARRAY<VARCHAR(4)>)", "character varying(4)[]", "text[]", "text[]", ['a"']),
]

LIKE_HOLOGRES = """
    CREATE FUNCTION hg_version() RETURNS text LANGUAGE sql AS $$SELECT 'Hologres 3.1.0'$$;
    CREATE TABLE properties (owner regclass, key text, value text);
    CREATE PROCEDURE set_table_property(name text, key text, value text) LANGUAGE plpgsql AS $$BEGIN
        ASSERT (SELECT xmin = pg_current_xact_id()::xid FROM pg_class WHERE oid = name::regclass), 'not with the CREATE';
        ASSERT key <> 'colour', 'no such property';
        INSERT INTO properties VALUES (name::regclass, key, value);
    END$$"""


def transform(*lines: str) -> str:
    return "transform:\n  - source-table: shop.items\n" + "".join(f"    {line}\n" for line in lines) + TO_MART


def copy_once(w: World, options: Options, rules: str = TO_MART, status: int = 0) -> str:
    sink = {**target(w, "hologres").options, **options}
    w.write("job.yaml", job_file(w, sink, ONCE, {"local-time-zone": "Asia/Shanghai"}, rules))
    return w.millrace("run", "job.yaml", status=status).err


def column_types(w: World) -> list[str]:
    return [name for (name,) in w.postgres.rows("""SELECT format_type(atttypid, atttypmod) FROM pg_attribute
                                                   WHERE attrelid = 'mart.items'::regclass AND attnum > 0 ORDER BY attnum""")]


def scenario_each_type_under_each_strategy(w: World) -> None:
    w.source.create_items(1)
    rules = transform("projection: id, " + ", ".join(f"{row[0]} AS c{n}" for n, row in enumerate(TYPES)))
    rows = []
    for position, strategy in enumerate(("standard", "BROADEN", "ONLY_BIGINT_OR_TEXT"), 1):
        w.postgres.run("DROP TABLE IF EXISTS mart.items")
        copy_once(w, {STRATEGY: strategy}, rules)
        assert column_types(w)[1:] == [row[position] for row in TYPES], (strategy, column_types(w))
        rows += w.postgres.rows("SELECT * FROM mart.items")
    standard, broad, textual = rows
    assert standard == broad and None not in standard, (standard, broad)
    assert list(textual[1:]) == [row[4] for row in TYPES], textual

    w.postgres.run("TRUNCATE mart.items")  # The strategy acts only at creation; values follow the table.
    copy_once(w, {}, rules)
    assert w.postgres.rows("SELECT * FROM mart.items") == [textual]


def scenario_types_that_hologres_lacks(w: World) -> None:
    w.source.create_items(1)
    for strategy in ("STANDARD", "BROADEN", "ONLY_BIGINT_OR_TEXT"):
        for value, name in {"MAP[1, 2]": "MAP", "ROW(1, 2)": "ROW", "ARRAY[DATE '2024-02-29']": "ARRAY<DATE"}.items():
            said = copy_once(w, {STRATEGY: strategy}, transform(f"projection: id, {value} AS odd"), status=1)
            assert "mart.items" in said and '"odd"' in said and name in said, said


def scenario_a_wider_strategy_takes_more_changes_of_type(w: World) -> None:
    w.source.create_items(1)
    jobs = {}
    for strategy in ("broaden", "only_bigint_or_text"):
        sink = {**target(w, "hologres").options, STRATEGY: strategy}
        jobs[strategy] = start(w, sink, rules=TO_MART.replace("mart.", f"{strategy}.")).streaming()
    w.source.run("ALTER TABLE items MODIFY grp BIGINT NOT NULL, MODIFY note TEXT; UPDATE items SET grp = 1 << 40")
    for strategy in jobs:
        w.expect(w.postgres.query(f"SELECT * FROM {strategy}.items"))
    jobs["only_bigint_or_text"].stop()
    w.source.run("ALTER TABLE items MODIFY qty DOUBLE")
    jobs["broaden"].exits(1, saying=f'(?s)column "qty".*hint: .*{STRATEGY}')


def scenario_a_key_kept_as_text_is_not_spelt_in_two_ways(w: World) -> None:
    """1.500 would not find the row of 1.50."""
    w.source.create_items([1.5], "DECIMAL(6, 2)")
    job = start(w, target(w, "hologres").options, rules=TO_MART).streaming()
    w.source.run("ALTER TABLE items MODIFY id DECIMAL(9, 2); UPDATE items SET qty = 2")
    w.expect(w.postgres.query("SELECT * FROM mart.items"))
    w.source.run("ALTER TABLE items MODIFY id DECIMAL(9, 3); UPDATE items SET qty = 3")
    job.exits(1, saying='(?s)mart.items.*column "id".*as text.*hint: .*run the job again')
    w.postgres.run("ALTER TABLE mart.items ALTER id TYPE numeric(9, 3) USING id::numeric")
    job.restart()
    w.expect(w.postgres.query("SELECT * FROM mart.items"))


def scenario_properties_are_set_in_the_creating_transaction(w: World) -> None:
    w.source.create_items(1)
    w.source.run("CREATE TABLE `It's` (`Key` INT, n INT, PRIMARY KEY (`Key`, n))")
    w.postgres.run(LIKE_HOLOGRES)
    said = copy_once(w, {"table_property.colour": "red"}, status=1)
    assert "no such property" in said and not w.postgres.rows("SELECT 1 FROM pg_tables WHERE schemaname = 'mart'")

    rules = transform("table-options: orientation=column; bitmap_columns=grp,note", "table-options.delimiter: ;")
    copy_once(w, {"table_property.orientation": "row", "table_property.binlog.level": "it's"}, rules)
    copy_once(w, {"table_property.orientation": "ignored, since the tables exist"})
    properties = w.postgres.query("SELECT owner::text, key, value FROM properties")
    w.expect(properties, [
        ("mart.items", "distribution_key", "id"), ("mart.items", "orientation", "column"),
        ("mart.items", "binlog.level", "it's"), ("mart.items", "bitmap_columns", "grp,note"),
        ('mart."It\'s"', "distribution_key", '"Key",n'), ('mart."It\'s"', "orientation", "row"),
        ('mart."It\'s"', "binlog.level", "it's")])

    w.postgres.run('DROP TABLE mart."It\'s"; TRUNCATE properties')
    copy_once(w, {"table_property.distribution_key": "n"})
    w.expect(properties, [('mart."It\'s"', "distribution_key", "n")])


def scenario_stock_postgresql_gets_no_properties(w: World) -> None:
    w.source.create_items(1)
    w.source.create_items(1, table="second")
    assert copy_once(w, {"table_property.orientation": "row"}).count("table properties have no effect") == 1
    w.expect(w.postgres.query("SELECT * FROM mart.items"))


def scenario_a_partition_is_made_only_on_request(w: World) -> None:
    w.source.create_items(2)
    sink = {**target(w, "hologres").options, STRATEGY: "ONLY_BIGINT_OR_TEXT", "createparttable": "false"}
    job = start(w, sink, rules=transform("primary-keys: id, grp", "partition-keys: grp"))
    job.exits(1, saying="partition")
    assert column_types(w) == ["bigint", "integer", "bigint", "text"]
    edit(job, "createparttable: false", "createparttable: true").restart().streaming()
    w.source.run("ALTER TABLE items ADD extra INT; UPDATE items SET grp = 5, extra = 1 WHERE id = 1")
    w.expect(w.postgres.query("SELECT id, extra, tableoid::regclass::text FROM mart.items"),
             [(1, 1, "mart.items_5"), (2, None, "mart.items_2")])


def scenario_partition_keys_that_hologres_refuses(w: World) -> None:
    w.source.create_items(1)
    for key, partition, complaint in [("id, grp", "id, grp", "only one"), ("id", "grp", "not part of its primary key"),
                                      ("id, qty", "qty", "which is BIGINT")]:
        assert complaint in copy_once(w, {}, transform(f"primary-keys: {key}", f"partition-keys: {partition}"), status=1)


def scenario_a_table_without_a_key_is_appended_to(w: World) -> None:
    w.source.create_items([1, 1], key=None)
    job = start(w, {**target(w, "hologres").options, "sink.delete-strategy": "DELETE_ROW_ON_PK"}, rules=TO_MART).streaming()
    w.expect(w.postgres.query("SELECT * FROM mart.items"))
    job.stop()
    w.source.run("DELETE FROM items; INSERT INTO items (id, grp) VALUES (2, 2)")
    job.restart().exits(1, saying="mart.items has no primary key")
    edit(job, "DELETE_ROW_ON_PK", "IGNORE_DELETE").restart()
    w.expect(w.postgres.query("SELECT id FROM mart.items"), [(1,), (1,), (2,)])
